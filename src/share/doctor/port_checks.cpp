#include "doctor/port_checks.hpp"

#include <fmt/format.h>

#include "jfr/process/address_space.hpp"
#include "runtime/cpu/stack_copy.hpp"
#include "runtime/host/background.hpp"
#include "runtime/host/crash_protection.hpp"
#include "runtime/host/self_test.hpp"
#include "runtime/machine/clock.hpp"
#include "runtime/machine/cpu_information.hpp"
#include "runtime/machine/cpu_performance.hpp"
#include "runtime/machine/machine.hpp"
#include "runtime/process/inspection.hpp"
#include "runtime/process/process_memory.hpp"
#include "unwind/walker.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::doctor {
namespace {

using Outcome = Result<std::string>;

Outcome check_cpu_information() {
  CPUInformationInterface cpu;
  if (!cpu.initialize()) return Error{"initialize() is false"};
  const Result<CpuInformation> information = cpu.cpu_information();
  if (!information) return information.error();
  const auto [sockets, cores, threads] = information->topology;
  if (information->name.empty()) return Error{"the CPU has no name"};
  if (information->description.find("Features: ") == std::string::npos) return Error{"it lists no features"};
  if (sockets == 0 && cores == 0) return FUNCTIONALITY_NOT_IMPLEMENTED;
  const std::string counts = fmt::format("{}, {}, {}", count_of(sockets, "socket"), count_of(cores, "core"),
                                         count_of(threads, "thread"));
  if (sockets < 1 || cores < sockets || threads < cores) return Error{"no machine has " + counts};
  return information->name + "; " + counts;
}

Outcome check_cpu_performance() {
  constexpr Nanos kWork = 30 * kMillisecond;
  CPUPerformanceInterface counters;
  if (!counters.initialize()) return Error{"initialize() is false"};
  const Result<int> processors = counters.processor_count();
  const Result<MachineCpuTimes> machine = counters.machine_times();
  const Result<ProcessCpuTimes> before = counters.process_times(os::own_process_id());
  if (!processors || !machine || !before)
    return !processors ? processors.error() : !machine ? machine.error() : before.error();
  if (*processors < 1 || machine->busy <= 0)
    return Error{"the machine has no processor, or has never worked"};
  const Nanos start = os::monotonic_time();
  for (Nanos elapsed = 0; elapsed < 5 * kSecond; elapsed = os::monotonic_time() - start) {
    const Nanos used =
        (counters.process_times(os::own_process_id()).value_or(*before).own - before->own).total();
    // Counters may move in steps as large as the work.
    if (used > os::monotonic_time() - start + kWork)
      return Error{"the process's CPU time runs faster than the clock"};
    if (used >= kWork) return count_of(*processors, "processor") + "; CPU time grows with work";
  }
  return Error{"the process's CPU time does not grow"};
}

Outcome check_machine() {
  const Result<std::string> version = os::version();
  const Result<os::PhysicalMemory> memory = os::physical_memory();
  if (!version || !memory) return !version ? version.error() : memory.error();
  if (version->empty() || memory->used == 0 || memory->used > memory->total)
    return Error{"the system has no name, or its memory does not add up"};
  return version->substr(0, version->find('\n')) + "; " + format_size(memory->total);
}

// This thread, interrupted below two known calls.
struct OwnStack {
  Status interrupted;
  bool has_top = false;
  Frame top{};
  Address end = 0;
  Address start = 0;
  std::vector<uint8_t> bytes;
  std::vector<Address> return_addresses;

  Address stack_pointer() const { return top.registers[kCpuAbi.stack_pointer]; }
  bool is_plausible() const { return has_top && top.pc != 0 && end - stack_pointer() < bytes.size(); }
};

[[gnu::noinline]] void interrupt_here(OwnStack& own) {
  own.interrupted = os::interrupt_self([&](const ThreadContext& context) {
    own.has_top = pd_get_top_frame_for_profiling(context, own.top);
    if (!own.is_plausible()) return;
    own.start = own.stack_pointer() & ~(sizeof(Address) - 1);
    pd_copy_words(own.bytes.data(), reinterpret_cast<const void*>(own.start), own.end - own.start);
  });
  own.return_addresses.push_back(
      reinterpret_cast<Address>(__builtin_extract_return_addr(__builtin_return_address(0))));
}

[[gnu::noinline]] void call_interrupt(OwnStack& own) {
  interrupt_here(own);
  own.return_addresses.push_back(
      reinterpret_cast<Address>(__builtin_extract_return_addr(__builtin_return_address(0))));
}

// Past code without unwind data, the walker believes only a way that leads to the root.
Address end_of_stack(Address inside) {
  const std::vector<Address> ends = os::memory_layout(os::own_process_id()).value_or({}).writable_ends;
  const auto end = std::ranges::upper_bound(ends, inside);
  return end != ends.end() && *end - inside < kMegabyte ? *end : inside;
}

[[gnu::noinline]] OwnStack capture_own_stack() {
  OwnStack own;
  // Some ABIs save a callee's registers in the caller's frame, below its variables.
  alignas(Address) volatile char marker = 0;
  const auto here = reinterpret_cast<Address>(&marker);
  own.end = end_of_stack(here);
  own.bytes.resize(own.end - here + 64 * kKilobyte);
  call_interrupt(own);
  return own;
}

Outcome check_top_frame(const OwnStack& own) {
  if (!own.interrupted) return own.interrupted.error();
  if (kCpuAbi.register_count == 0) return FUNCTIONALITY_NOT_IMPLEMENTED;
  if (!own.has_top) return Error{"pd_get_top_frame_for_profiling is false"};
  if (!own.is_plausible())
    return Error{fmt::format("pc {:#x} and sp {:#x} do not fit a stack at {:#x}", own.top.pc,
                             own.stack_pointer(), own.end)};
  return "the stack pointer lies in this thread's stack";
}

Outcome check_unwinding(const OwnStack& own) {
  if (Outcome top = check_top_frame(own); !top) return top;
  if (const auto layout = os::memory_layout(os::own_process_id()); !layout) return layout.error();
  ModuleCache cache;
  jfr::AddressSpace space;
  space.refresh(os::own_process_id(), cache);
  Walker walker;
  const Walk& walk =
      walker.walk({own.top, own.start, ByteSpan(own.bytes).first(own.end - own.start)}, space.observed(), 64);
  // A walked pc lies within the call, which is never as long as this.
  const auto returns_to = [](const WalkedFrame& frame, Address address) {
    return address - frame.pc <= 2 * kMaxCallSize;
  };
  if (std::search(walk.frames.begin(), walk.frames.end(), own.return_addresses.begin(),
                  own.return_addresses.end(), returns_to) == walk.frames.end())
    return Error{fmt::format("two known calls are not among the {} that it finds",
                             count_of(walk.frames.size(), "frame"))};
  return "it walks from the system's library back through two known calls";
}

Outcome check_crash_protection() {
  bool ran = false;
  bool missed_fault = true;
  const Status handled = os::with_fault_handler([&] {
    if (!ThreadCrashProtection::call([&] { ran = true; })) return;
    const volatile Address nowhere = 64;
    missed_fault = ThreadCrashProtection::call(
        [&] { static_cast<void>(*reinterpret_cast<volatile const int*>(nowhere)); });
  });
  if (!handled) return handled.error();
  if (!ran) return FUNCTIONALITY_NOT_IMPLEMENTED;
  return missed_fault ? Outcome(Error{"a fault went unnoticed"}) : "a read of an unmapped page is survived";
}

}  // namespace

std::vector<PortCheck> check_port() {
  const OwnStack own = capture_own_stack();
  return {{"cpu-information", check_cpu_information()},
          {"cpu-performance", check_cpu_performance()},
          {"machine", check_machine()},
          {"top-frame", check_top_frame(own)},
          {"unwinding", check_unwinding(own)},
          {"crash-protection", check_crash_protection()}};
}

}  // namespace nfr::doctor
