#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstring>

#include "posix/agent/system.hpp"

// Weak, so that the agent does not have to name the loader among its libraries.
extern "C" [[gnu::weak, gnu::visibility("default")]] void* __libc_stack_end;

namespace nfr::agent_port {
namespace {

// The kernel keeps other mappings at least this far from the top of the main stack.
constexpr rlim_t kMainStackGap = rlim_t{128} << 20;

constinit char g_executable[PATH_MAX];
constinit char g_arguments[4096];
constinit size_t g_arguments_size = 0;

void read_program() {
  // Without a loader base, the loader itself was run, and the program is its argument.
  if (getauxval(AT_BASE) == 0 ||
      readlinkat(AT_FDCWD, "/proc/self/exe", g_executable, sizeof g_executable - 1) <= 0) {
    const auto* path =
        getauxval(AT_BASE) == 0 ? program_invocation_name : reinterpret_cast<char*>(getauxval(AT_EXECFN));
    if (path != nullptr) std::strncpy(g_executable, path, sizeof g_executable - 1);
  }
  const int file = openat(AT_FDCWD, "/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
  if (file < 0) return;
  g_arguments_size = static_cast<size_t>(std::max<ssize_t>(0, read(file, g_arguments, sizeof g_arguments)));
  close(file);
}

}  // namespace

void find_main_stack(AgentThread& thread) {
  rlimit limit{};
  if (getrlimit(RLIMIT_STACK, &limit) != 0) return;
  // The entry point's frame ends here. Above it lie only the arguments and the environment.
  thread.stack_high = &__libc_stack_end != nullptr
                          ? reinterpret_cast<Address>(__libc_stack_end) + 2 * sizeof(Address)
                          : getauxval(AT_RANDOM) & ~(sizeof(Address) - 1);
  thread.stack_low = thread.stack_high - std::min(limit.rlim_cur, kMainStackGap);
}

// Such a stack is left to resident_blocks.
Address guess_stack_top(Address) { return 0; }

void describe_program(ProcessDescription& process) {
  if (!process.forked) read_program();
  process.executable = g_executable;
  const auto* started_as = reinterpret_cast<const char*>(getauxval(AT_EXECFN));
  process.started_as = started_as != nullptr ? started_as : g_executable;
  process.arguments = g_arguments;
  process.arguments_size = g_arguments_size;
}

}  // namespace nfr::agent_port
