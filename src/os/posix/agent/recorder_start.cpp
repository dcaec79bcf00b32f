#include "posix/agent/recorder_start.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "posix/agent/libc.hpp"
#include "posix/agent/scratch_memory.hpp"
#include "posix/agent/system.hpp"
#include "posix/agent_address.hpp"
#include "runtime/agent/hook_port.hpp"

namespace nfr::agent_port {
namespace {

// The one thing that the agent ever prints: without a recorder, nobody else can.
[[noreturn]] void refuse(const char* cause, const char* detail) {
  dprintf(STDERR_FILENO, "nfr: cannot start the recorder: %s%s\n", cause, detail);
  _exit(EXIT_FAILURE);
}

// In the bin directory beside lib. The build with hooks lies a level further down.
void find_recorder(char (&path)[PATH_MAX]) {
  constexpr char kRelative[] = "/bin/nfr";
  if (realpath(agent_library(), path) == nullptr) refuse("cannot find ", agent_library());
  for (int level = 0; level < (agent::kHasHooks ? 3 : 2); level++) {
    if (char* slash = std::strrchr(path, '/')) *slash = '\0';
  }
  std::memcpy(path + std::strlen(path), kRelative, sizeof kRelative);
  if (access(path, X_OK) != 0) refuse("cannot run ", path);
}

// The recorder must not record itself.
bool is_for_the_program_only(const char* variable) {
  for (const char* name : {os::kPreloadVariable, os::kOptionsVariable, os::kAgentVariable}) {
    if (std::strncmp(variable, name, std::strlen(name)) == 0 && variable[std::strlen(name)] == '=')
      return true;
  }
  return false;
}

struct Command {
  char* const* arguments;
  char* const* variables;
  int answer;
};

void become_recorder(const void* argument) {
  const auto& command = *static_cast<const Command*>(argument);
  dup2(command.answer, os::kRecorderAnswer);
  fcntl(os::kRecorderAnswer, F_SETFD, 0);
  libc().execve(command.arguments[0], command.arguments, command.variables);
}

// The answer is the exit status to end with as one byte, then the address.
void read_answer(int pipe, std::span<char> address) {
  char answer[256] = {};
  size_t size = 0;
  for (ssize_t count = 1; count != 0 && size < sizeof answer - 1;) {
    count = read(pipe, answer + size, sizeof answer - 1 - size);
    if (count < 0 && errno != EINTR) break;
    size += count > 0 ? static_cast<size_t>(count) : 0;
  }
  if (size == 0 || size > address.size()) refuse("it ended without an answer", "");
  if (answer[0] != 0) _exit(answer[0]);
  std::memcpy(address.data(), answer + 1, size);
}

}  // namespace

void start_recorder(const char* options, std::span<const char* const> flags, bool already_recorded,
                    std::span<char> address) {
  static char path[PATH_MAX];
  find_recorder(path);
  char process[24];
  std::snprintf(process, sizeof process, "%d", getpid());

  auto** const arguments = static_cast<const char**>(__builtin_alloca((flags.size() + 6) * sizeof(char*)));
  const char* const serve = agent::kHasHooks ? "--serve-hooks" : "--serve";
  const char** next = arguments;
  for (const char* word : {+path, const_cast<char*>(already_recorded ? "--add-to" : serve), +process})
    *next++ = word;
  if (options != nullptr) *next++ = options;
  for (const char* flag : flags) *next++ = flag;
  *next = nullptr;

  size_t count = 0;
  while (environ != nullptr && environ[count] != nullptr) count++;
  const ScratchMemory memory((count + 1) * sizeof(char*));
  auto** const variables = static_cast<char**>(memory.get());
  if (variables == nullptr) refuse(std::strerror(ENOMEM), "");
  size_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    if (!is_for_the_program_only(environ[i])) variables[kept++] = environ[i];
  }
  variables[kept] = nullptr;

  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) refuse(std::strerror(errno), "");
  const Command command{const_cast<char* const*>(arguments), variables, ends[1]};
  if (!run_as_orphan(become_recorder, &command)) refuse(std::strerror(errno), "");
  close(ends[1]);
  read_answer(ends[0], address);
  close(ends[0]);
}

}  // namespace nfr::agent_port
