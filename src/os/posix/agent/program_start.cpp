// What a program was started with. The loaders of ELF systems give the arguments to each library's
// constructors, and the system has put their list just above the first frame of the main stack.

#include <dlfcn.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "posix/agent/system.hpp"

namespace nfr::agent_port {
namespace {

// Where the stack has no limit, other mappings may be this near.
constexpr rlim_t kUsualStackSize = rlim_t{8} << 20;

constinit char** g_argument_list = nullptr;
constinit char g_executable[PATH_MAX];
constinit char g_arguments[4096];
constinit size_t g_arguments_size = 0;

[[gnu::constructor(101)]] void note_arguments(int, char** arguments) { g_argument_list = arguments; }

bool is_program(const char* path) {
  struct stat status {};
  return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

// As execvp would have found it. The recorder checks that the file is the one that is mapped.
void find_executable(const char* name) {
  const size_t name_size = std::strlen(name) + 1;
  const char* directory = std::strchr(name, '/') == nullptr ? std::getenv("PATH") : nullptr;
  while (directory != nullptr) {
    const size_t length = std::strcspn(directory, ":");
    if (length > 0 && length + 1 + name_size <= sizeof g_executable) {
      std::memcpy(g_executable, directory, length);
      g_executable[length] = '/';
      std::memcpy(g_executable + length + 1, name, name_size);
      if (is_program(g_executable)) return;
    }
    directory = directory[length] != '\0' ? directory + length + 1 : nullptr;
  }
  std::strncpy(g_executable, name, sizeof g_executable - 1);
}

void read_program() {
  // Some loaders know the program's path, and the others answer with its first argument.
  Dl_info program{};
  const auto* inside = reinterpret_cast<const void*>(describe_module(first_module()).dynamic_section);
  if (dladdr(inside, &program) != 0 && program.dli_fname != nullptr) find_executable(program.dli_fname);
  for (char** argument = g_argument_list; argument != nullptr && *argument != nullptr; argument++) {
    const size_t size = std::min(std::strlen(*argument) + 1, sizeof g_arguments - g_arguments_size);
    std::memcpy(g_arguments + g_arguments_size, *argument, size);
    g_arguments_size += size;
  }
}

}  // namespace

void describe_program(ProcessDescription& process) {
  if (!process.forked) read_program();
  process.executable = process.started_as = g_executable;
  process.arguments = g_arguments;
  process.arguments_size = g_arguments_size;
}

void find_main_stack(AgentThread& thread) {
  rlimit limit{};
  if (getrlimit(RLIMIT_STACK, &limit) != 0) return;
  const Address size = limit.rlim_cur == RLIM_INFINITY ? kUsualStackSize : limit.rlim_cur;
  const auto top = reinterpret_cast<Address>(g_argument_list);
  // Another thread may have opened the agent, or another library may have started it before its constructors.
  if (top - reinterpret_cast<Address>(&limit) > size || size > top) return;
  thread.stack_high = top;
  thread.stack_low = top - size;
}

// A stack ends with a page, and the C library's frames take far less than one.
Address guess_stack_top(Address frame) { return (frame | (kMemoryBlock - 1)) + 1; }

}  // namespace nfr::agent_port
