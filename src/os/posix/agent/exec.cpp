// Wraps the calls that run another program, so that it joins the recording even with an environment of its
// own, is not asked to load an agent that it cannot, and inherits the signal state that its parent believes
// in.

#include <alloca.h>
#include <fcntl.h>
#include <unistd.h>

#include <climits>
#include <cstdarg>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "posix/agent/environment.hpp"
#include "posix/agent/libc.hpp"
#include "posix/agent/process_state.hpp"
#include "posix/agent/signal_actions.hpp"
#include "posix/agent/signal_mask.hpp"
#include "posix/agent/system.hpp"

namespace nfr::agent_port {
namespace {

struct Program {
  const char* path;
  bool search_path;
  int descriptor = -1;
};

int open_if_executable(const char* path) {
  return faccessat(AT_FDCWD, path, X_OK, 0) == 0
             ? openat(AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)
             : -1;
}

[[gnu::noinline]] int open_on_search_path(const char* name) {
  char path[PATH_MAX];
  const size_t name_size = std::strlen(name) + 1;
  for (const char* directory = std::getenv("PATH"); directory != nullptr && *directory != '\0';) {
    const size_t length = std::strcspn(directory, ":");
    if (length > 0 && length + 1 + name_size <= sizeof path) {
      std::memcpy(path, directory, length);
      path[length] = '/';
      std::memcpy(path + length + 1, name, name_size);
      if (const int file = open_if_executable(path); file >= 0) return file;
    }
    directory += length + (directory[length] == ':' ? 1 : 0);
  }
  return -1;
}

// The loader complains on the program's standard error about a library that it cannot load.
bool should_load_agent(const Program& program) {
  if (!agent::is_recording() || !may_make(Calls::processes)) return false;
  const ErrnoKeeper errno_keeper;
  if (faccessat(AT_FDCWD, agent_library(), R_OK, 0) != 0) return false;
  if (program.path == nullptr) return agent_fits(program.descriptor);

  int cancellation = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
  const bool search = program.search_path && std::strchr(program.path, '/') == nullptr;
  const int file = search ? open_on_search_path(program.path) : open_if_executable(program.path);
  const bool fits = file < 0 || agent_fits(file);
  if (file >= 0) close(file);
  pthread_setcancelstate(cancellation, nullptr);
  return fits;
}

template <typename Run>
auto run_program(const Program& program, char* const* variables, Run run) {
  if (recorder_address() == nullptr) return run(variables);
  using enum ChildEnvironment::Agent;
  const ChildEnvironment environment(variables, should_load_agent(program) ? added : removed);
  void* memory = alloca(environment.memory_needed());
  const TrueSignalMask true_mask;
  const TrueSignalActions true_actions;
  return run(environment.build(memory));
}

// These take the environment from the global variable, which is safe to swap only while no other thread can
// look.
template <typename Run>
auto run_shell(Run run) {
  if (!is_single_threaded()) return run();
  return run_program({"/bin/sh", false}, environ, [&](char* const* environment) {
    char** const own = std::exchange(environ, const_cast<char**>(environment));
    const auto result = run();
    environ = own;
    return result;
  });
}

int exec_path(const char* path, bool search_path, char* const* arguments, char* const* variables) {
  return run_program({path, search_path}, variables, [&](char* const* environment) {
    return (search_path ? libc().execvpe : libc().execve)(path, arguments, environment);
  });
}

int exec_list(const char* path, bool search_path, bool has_environment, const char* first, va_list rest) {
  va_list counting;
  va_copy(counting, rest);
  size_t count = 1;
  for (const char* word = first; word != nullptr; word = va_arg(counting, const char*)) count++;
  va_end(counting);

  auto** arguments = static_cast<char**>(alloca(count * sizeof(char*)));
  arguments[0] = const_cast<char*>(first);
  for (size_t i = 1; i < count; i++) arguments[i] = va_arg(rest, char*);
  return exec_path(path, search_path, arguments, has_environment ? va_arg(rest, char* const*) : environ);
}

}  // namespace
}  // namespace nfr::agent_port

using namespace nfr::agent_port;

NFR_EXPORT int execve(const char* path, char* const arguments[], char* const variables[]) {
  return exec_path(path, false, arguments, variables);
}

NFR_EXPORT int execv(const char* path, char* const arguments[]) {
  return exec_path(path, false, arguments, environ);
}

NFR_EXPORT int execvpe(const char* file, char* const arguments[], char* const variables[]) {
  return exec_path(file, true, arguments, variables);
}

NFR_EXPORT int execvp(const char* file, char* const arguments[]) {
  return exec_path(file, true, arguments, environ);
}

NFR_EXPORT int fexecve(int file, char* const arguments[], char* const variables[]) {
  return run_program({nullptr, false, file}, variables,
                     [&](char* const* environment) { return libc().fexecve(file, arguments, environment); });
}

NFR_EXPORT int execl(const char* path, const char* first, ...) {
  va_list rest;
  va_start(rest, first);
  const int result = exec_list(path, false, false, first, rest);
  va_end(rest);
  return result;
}

NFR_EXPORT int execlp(const char* file, const char* first, ...) {
  va_list rest;
  va_start(rest, first);
  const int result = exec_list(file, true, false, first, rest);
  va_end(rest);
  return result;
}

NFR_EXPORT int execle(const char* path, const char* first, ...) {
  va_list rest;
  va_start(rest, first);
  const int result = exec_list(path, false, true, first, rest);
  va_end(rest);
  return result;
}

NFR_EXPORT int system(const char* command) {
  return run_shell([&] { return libc().system(command); });
}

NFR_EXPORT FILE* popen(const char* command, const char* mode) {
  return run_shell([&] { return libc().popen(command, mode); });
}

NFR_EXPORT int posix_spawn(pid_t* child, const char* path, const posix_spawn_file_actions_t* actions,
                           const posix_spawnattr_t* attributes, char* const arguments[],
                           char* const variables[]) {
  return run_program({path, false}, variables, [&](char* const* environment) {
    return libc().posix_spawn(child, path, actions, attributes, arguments, environment);
  });
}

NFR_EXPORT int posix_spawnp(pid_t* child, const char* file, const posix_spawn_file_actions_t* actions,
                            const posix_spawnattr_t* attributes, char* const arguments[],
                            char* const variables[]) {
  return run_program({file, true}, variables, [&](char* const* environment) {
    return libc().posix_spawnp(child, file, actions, attributes, arguments, environment);
  });
}
