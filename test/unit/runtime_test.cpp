// What every port owes each interface of src/share/runtime: true values, or the answer of a stub.

#include <gmock/gmock.h>

#include <ctime>

#include "runtime/agent/agent_listener.hpp"
#include "runtime/cpu/call_site.hpp"
#include "runtime/cpu/stack_copy.hpp"
#include "runtime/cpu/top_frame.hpp"
#include "runtime/file.hpp"
#include "runtime/host/crash_protection.hpp"
#include "runtime/machine/clock.hpp"
#include "runtime/machine/container.hpp"
#include "runtime/machine/cpu_information.hpp"
#include "runtime/machine/cpu_performance.hpp"
#include "runtime/machine/cpu_topology.hpp"
#include "runtime/machine/machine.hpp"
#include "runtime/process/launcher.hpp"
#include "runtime/process/process.hpp"
#include "runtime/process/process_files.hpp"
#include "runtime/process/program_search.hpp"
#include "support/modules.hpp"
#include "support/port.hpp"
#include "support/scratch_directory.hpp"

namespace nfr::test {
namespace {

constexpr ProcessId kNoSuchProcess = INT32_MAX;

// Whether there is a value to look at. A real port must give one, and a stub must say that it has none.
template <typename T>
bool implemented(const Result<T>& result) {
  if (kOnStubs) {
    EXPECT_TRUE(!result && result.error().not_implemented);
  } else {
    EXPECT_TRUE(result) << result.error().message;
  }
  return static_cast<bool>(result);
}

// A real port has tried and failed, which is not the same as lacking the functionality.
template <typename T>
bool refused(const Result<T>& result) {
  return !result && result.error().not_implemented == kOnStubs;
}

TEST(Port, CpuInformation) {
  CPUInformationInterface cpu;
  ASSERT_TRUE(cpu.initialize());
  const auto topology = os::cpu_topology();
  const auto information = cpu.cpu_information();
  const bool has_topology = implemented(topology);
  if (!implemented(information) || !has_topology) return;
  EXPECT_NE(information->name, "");
  EXPECT_THAT(information->description, testing::HasSubstr(": "));
  EXPECT_EQ(information->topology.hardware_threads, topology->hardware_threads);
  EXPECT_GE(topology->sockets, 1);
  EXPECT_GE(topology->cores, topology->sockets);
  EXPECT_GE(topology->hardware_threads, topology->cores);
}

TEST(Port, CpuPerformance) {
  CPUPerformanceInterface cpu;
  ASSERT_TRUE(cpu.initialize());
  const ProcessId self = own_process_id();
  const std::clock_t start = std::clock();
  while (std::clock() - start < CLOCKS_PER_SEC / 20) {
  }
  const auto thread = cpu.thread_times(self, self);
  const auto process = cpu.process_times(self);
  const Nanos used = std::clock() * (kSecond / CLOCKS_PER_SEC);
  // The counters may go in ticks, and user and system time each lose a part of one.
  constexpr Nanos kResolution = 30 * kMillisecond;
  if (implemented(thread)) {
    EXPECT_THAT(thread->total(), testing::AllOf(testing::Gt(0), testing::Le(used + kResolution)));
  }
  if (implemented(process)) {
    EXPECT_NEAR(process->own.total(), used, kResolution);
  }
  if (const auto count = cpu.processor_count(); implemented(count)) {
    EXPECT_GE(*count, 1);
  }
  if (const auto machine = cpu.machine_times(); implemented(machine)) {
    EXPECT_GT(machine->busy, 0);
  }
  if (const auto switches = cpu.context_switches(); implemented(switches)) {
    EXPECT_GE(cpu.context_switches().value_or(0), std::max<uint64_t>(*switches, 1));
  }
  EXPECT_TRUE(refused(cpu.process_times(kNoSuchProcess)));
  EXPECT_TRUE(refused(cpu.thread_times(self, kNoSuchProcess)));
}

TEST(Port, Machine) {
  if (const auto version = os::version(); implemented(version)) {
    EXPECT_NE(*version, "");
  }
  if (const auto memory = os::physical_memory(); implemented(memory)) {
    EXPECT_GT(memory->used, 0U);
    EXPECT_GT(memory->total, memory->used);
  }
}

TEST(Port, Process) {
  const ProcessId self = own_process_id();
  if (const auto watch = os::watch_exit(self); implemented(watch)) {
    EXPECT_FALSE((*watch)->has_exited());
  }
  if (const auto resident = os::resident_set(self); implemented(resident)) {
    EXPECT_GT(resident->size, 1U << 20);
    EXPECT_GE(resident->peak, resident->size);
  }
  if (const auto environment = os::initial_environment(self); implemented(environment)) {
    EXPECT_THAT(*environment, testing::Each(testing::HasSubstr("=")));
  }
  EXPECT_TRUE(refused(os::resident_set(kNoSuchProcess)));
  EXPECT_EQ(ElfFile::has_magic(os::system_image()), !kOnStubs);
}

TEST(Port, CodeMappingsLeadToTheirFiles) {
  const ProcessId self = own_process_id();
  const auto program = os::own_executable();
  const auto mappings = os::code_mappings(self);
  const bool has_program = implemented(program);
  if (!implemented(mappings) || !has_program) return;
  const auto code = reinterpret_cast<Address>(&own_process_id);
  const auto own = std::ranges::find_if(
      *mappings, [&](const os::CodeMapping& mapping) { return code >= mapping.start && code < mapping.end; });
  ASSERT_NE(own, mappings->end());
  EXPECT_EQ(own->path, *program);
  const std::string identity = os::file_identity(*program).value_or("none");
  const auto is_program = [&](const std::string& path) {
    return os::file_identity(path).value_or("") == identity;
  };
  const auto files = os::files_of(self);
  EXPECT_TRUE(files->offer(own->path, is_program));
  EXPECT_TRUE(files->offer_mapping(*own, is_program));
  EXPECT_TRUE(files->offer_module(own->path, own->start, is_program));
}

TEST(Port, Container) {
  EXPECT_TRUE(refused(os::container_of(kNoSuchProcess)));
  const auto container = os::container_of(own_process_id());
  if (!container && !kOnStubs) GTEST_SKIP() << container.error().message;
  if (!implemented(container)) return;
  EXPECT_NE((*container)->limits().type, "");
  EXPECT_GE((*container)->limits().effective_cpus, 1);
}

// A real launch takes the caller's streams and signals, so the system tests cover it.
TEST(Port, Launcher) {
  SKIP_ON_STUBS("leaves finding and running a program to the shell, which the conformance suite tries");
  if (const auto shell = os::find_program("sh"); implemented(shell)) {
    EXPECT_THAT(*shell, testing::EndsWith("/sh"));
  }
  EXPECT_TRUE(refused(os::find_program("/no/such/program")));
  EXPECT_EQ(os::privileges_bar_agent(NFR_SPECIMEN), "");
}

TEST(Port, AgentListener) {
  const auto listener = os::listen_for_agents(kMillisecond);
  const auto other = os::listen_for_agents(kMillisecond);
  if (!implemented(listener) || !implemented(other)) return;
  EXPECT_NE((*listener)->address(), (*other)->address());
  EXPECT_EQ((*listener)->accept(), nullptr);
}

TEST(Port, AWaitEndsAtItsTime) {
  const Nanos start = os::monotonic_time();
  os::WaitSet waits;
  waits.wake_by(start + kMillisecond);
  waits.wait();
  EXPECT_GT(os::monotonic_time(), start);
  EXPECT_TRUE(waits.is_ready(os::kNoHandle));
}

TEST(Port, Files) {
  namespace fs = std::filesystem;
  const ScratchDirectory directory;
  const std::string path = directory.path() + "/file";
  auto file = File::create_private(path);
  ASSERT_TRUE(file);
  EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_FALSE(File::create_private(path));
  EXPECT_TRUE(file->write("abcdef") && file->write_at(1, "X"));
  EXPECT_EQ(file->read_at(0, 100).value_or(""), "aXcdef");
  EXPECT_EQ(static_cast<bool>(file->truncate(3)), !kOnStubs);
  EXPECT_TRUE(file->check_room(1));

  const auto mapped = os::map_file(path);
  ASSERT_TRUE(mapped);
  (*mapped)->release_memory();
  EXPECT_EQ(as_text((*mapped)->bytes()), kOnStubs ? "aXcdef" : "aXc");
  EXPECT_FALSE(os::map_file(directory.path()));
  EXPECT_NE(os::file_identity(path).value_or(""), os::file_identity(NFR_SPECIMEN).value_or(""));
}

TEST(Port, AMappedFileSurvivesShrinking) {
  const ScratchDirectory directory;
  const std::string path = directory.write("file", std::string(1 << 17, 'x'));
  const auto mapped = os::map_file(path);
  ASSERT_TRUE(mapped);
  std::filesystem::resize_file(path, 1);
  // The stub has made a copy.
  EXPECT_EQ((*mapped)->bytes().back(), kOnStubs ? 'x' : 0);
}

TEST(Port, Registers) {
  Frame top{};
  EXPECT_FALSE(pd_get_top_frame_for_profiling({nullptr}, top));
  EXPECT_EQ(kCpuAbi.register_count == 0, kOnStubs);
  EXPECT_LE(kCpuAbi.register_count, Frame::kMaxRegisters);
  EXPECT_EQ(kCpuAbi.elf_machine, kOnStubs ? 0 : open_module(NFR_SPECIMEN)->elf().header().machine);
}

TEST(Port, StackCopy) {
  const Address from[] = {1, 2, 3};
  Address to[] = {0, 0, 0};
  pd_copy_words(to, from, 2 * sizeof(Address));
  EXPECT_THAT(to, testing::ElementsAre(1, 2, 0));
}

[[gnu::noinline]] Address return_address() { return reinterpret_cast<Address>(__builtin_return_address(0)); }

TEST(Port, CallSite) {
  const auto call_before = [](Address address) {
    return pd_call_before({reinterpret_cast<const uint8_t*>(address - kMaxCallSize), kMaxCallSize}, address);
  };
  const std::optional<CallSite> call = call_before(return_address());
  EXPECT_EQ(call.has_value(), !kOnStubs);
  if (call) {
    EXPECT_EQ(call->target, reinterpret_cast<Address>(&return_address));
  }
  const uint8_t zeros[kMaxCallSize] = {};
  EXPECT_FALSE(pd_call_before(zeros, 0x1000));
  EXPECT_FALSE(pd_call_before({}, 0x1000));
}

TEST(Port, CrashProtectionRunsTheWorkOnlyIfItCanProtectIt) {
  bool ran = false;
  EXPECT_EQ(ThreadCrashProtection::call([&] { ran = true; }), !kOnStubs);
  EXPECT_EQ(ran, !kOnStubs);
}

}  // namespace
}  // namespace nfr::test
