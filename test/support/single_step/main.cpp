// single_step COUNT PROGRAM ARG...: runs the program until it raises SIGTRAP, and then walks its stack at
// each of the next COUNT instructions. A timer would take minutes for as many stacks, and miss most
// prologues. Prints each distinct stack from its root, with "whole" or "truncated" and a count. A frame is an
// address in the program's file, or else the name of a library.

#include <fmt/format.h>
#include <sched.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include <map>

#include "linux/thread_registers.hpp"
#include "runtime/process/process_memory.hpp"
#include "symbols/module_cache.hpp"
#include "unwind/walker.hpp"
#include "utilities/text.hpp"

namespace {

using namespace nfr;

constexpr size_t kMaxStackSize = 256 << 10;
constexpr size_t kMaxFrames = 1024;

bool waits_at_trap(pid_t child) {
  int status = 0;
  return waitpid(child, &status, 0) == child && WIFSTOPPED(status) && WSTOPSIG(status) == SIGTRAP;
}

// A step takes far longer if each turn has to wake another processor.
void stay_on_this_processor() {
  cpu_set_t processors{};
  CPU_SET(sched_getcpu(), &processors);
  sched_setaffinity(0, sizeof processors, &processors);
}

ModuleMap modules_of(pid_t child, ModuleCache& cache) {
  ModuleMap modules;
  for (const os::CodeMapping& mapping : os::code_mappings(child).value_or({})) {
    if (const auto mapped = cache.find(os::files_of(child), mapping)) modules.add(*mapped);
  }
  return modules;
}

std::string describe(const Walk& walk, std::string_view program) {
  std::string text = walk.reached_root ? "whole" : "truncated";
  for (auto frame = walk.frames.rbegin(); frame != walk.frames.rend(); ++frame) {
    const std::string name = frame->module != nullptr ? frame->module->module->name() : "unknown";
    text += name == program ? fmt::format(" {:#x}", frame->pc - frame->module->bias) : " " + name;
  }
  return text;
}

bool step(pid_t child, uint64_t count, std::string_view program) {
  if (!waits_at_trap(child) || ptrace(PTRACE_SETOPTIONS, child, 0, PTRACE_O_EXITKILL) != 0 ||
      ptrace(PTRACE_CONT, child, 0, 0) != 0 || !waits_at_trap(child)) {
    return false;
  }
  ModuleCache cache;
  const ModuleMap modules = modules_of(child, cache);
  Walker walker;
  std::vector<uint8_t> bytes(kMaxStackSize);
  std::map<std::string, uint64_t> stacks;
  for (uint64_t taken = 0; taken < count; taken++) {
    if (ptrace(PTRACE_SINGLESTEP, child, 0, 0) != 0 || !waits_at_trap(child)) return false;
    const std::optional<os::StoppedThread> stopped = os::pd_read_stopped_thread(child);
    if (!stopped) return false;
    // In turn as the agent copies a stack, and as the kernel does.
    const Address start = stopped->top.registers[kCpuAbi.stack_pointer] - taken % 2 * kCpuAbi.red_zone;
    const ByteSpan stack(bytes.data(), os::read_memory(child, child, start, bytes));
    stacks[describe(walker.walk({stopped->top, start, stack}, modules, kMaxFrames), program)]++;
  }
  for (const auto& [stack, times] : stacks) fmt::print("{} {}\n", stack, times);
  return true;
}

}  // namespace

int main(int count, char** arguments) {
  const std::optional<uint64_t> steps = count > 2 ? parse_number<uint64_t>(arguments[1]) : std::nullopt;
  if (!steps) {
    fmt::print(stderr, "Usage: single_step COUNT PROGRAM ARG...\n");
    return 2;
  }
  stay_on_this_processor();
  const pid_t child = fork();
  if (child == 0) {
    if (ptrace(PTRACE_TRACEME, 0, 0, 0) == 0) execv(arguments[2], arguments + 2);
    _exit(1);
  }
  if (child > 0 && step(child, *steps, base_name(arguments[2]))) return 0;
  fmt::print(stderr, "single_step: the program cannot be traced, or has ended\n");
  return 1;
}
