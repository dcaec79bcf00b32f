// Wraps the calls that run another program, so that it joins the recording even with an environment of its
// own, is not asked to load an agent that it cannot, and inherits the signal state that its parent believes
// in.

#include "posix/agent/exec.hpp"

#include <unistd.h>

#include <cstdarg>
#include <cstdlib>
#include <utility>

#include "posix/agent/libc.hpp"

namespace nfr::agent_port {
namespace {

// These take the environment from the global variable, which is safe to swap only while no other thread can
// look. A handler may leave them by longjmp, or copy the list; then its memory stays.
template <typename Run>
auto run_shell(Run run) {
  if (recorder_address() == nullptr) return run();
  const TrueSignalMask true_mask;
  if (!is_single_threaded()) return run();
  NextEnvironment environment({.path = "/bin/sh", .is_spawned = true}, environ);
  char** const own = std::exchange(environ, const_cast<char**>(environment.get()));
  const auto result = run();
  if (environ == environment.get()) {
    environ = own;
  } else {
    environment.keep();
  }
  return result;
}

int exec_path(const char* path, bool search_path, char* const* arguments, char* const* variables) {
  return run_program({path, search_path}, variables, [&](char* const* environment) {
    return (search_path ? libc().execvpe : libc().execve)(path, arguments, environment);
  });
}

// The list takes the stack that the C library's own function would have taken.
int exec_list(const char* path, bool search_path, bool has_environment, const char* first, va_list rest) {
  va_list counting;
  va_copy(counting, rest);
  size_t count = 1;
  for (const char* word = first; word != nullptr; word = va_arg(counting, const char*)) count++;
  va_end(counting);

  auto** arguments = static_cast<char**>(__builtin_alloca(count * sizeof(char*)));
  arguments[0] = const_cast<char*>(first);
  for (size_t i = 1; i < count; i++) arguments[i] = va_arg(rest, char*);
  return exec_path(path, search_path, arguments, has_environment ? va_arg(rest, char* const*) : environ);
}

// The loader complains on the program's standard error about a library that it cannot load.
ChildEnvironment::Agent agent_for(const Program& program) {
  const ErrnoKeeper errno_keeper;
  if (program.path == nullptr || !agent::is_wanted_in(program.path)) return ChildEnvironment::Agent::kRemoved;
  const bool may_load = may_make(Calls::kPrograms) && faccessat(AT_FDCWD, agent_library(), R_OK, 0) == 0;
  const ProgramFit fit = may_load ? fit_of(program) : ProgramFit::kUnfit;
  agent::before_exec(!program.is_spawned && owns_agent_state(),
                     fit == ProgramFit::kStatic ? program.path : "");
  // No agent will call from there, so the recorder has to look for it.
  if (fit != ProgramFit::kTakesAgent && may_make(Calls::kProcesses)) wake_recorder();
  return fit != ProgramFit::kUnfit ? ChildEnvironment::Agent::kAdded : ChildEnvironment::Agent::kRemoved;
}

}  // namespace

NextEnvironment::NextEnvironment(const Program& program, char* const* variables)
    : changes_(variables, agent_for(program)),
      memory_(changes_.memory_needed()),
      variables_(memory_.get() != nullptr ? changes_.build(memory_.get()) : variables) {}

int spawn(Spawn function, const Program& program, pid_t* child, const posix_spawn_file_actions_t* actions,
          const posix_spawnattr_t* attributes, char* const* arguments, char* const* variables) {
  Program spawned = program;
  spawned.is_spawned = true;
  return run_program(spawned, variables, [&](char* const* environment) {
    return function(child, program.path, actions, attributes, arguments, environment);
  });
}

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
  return run_program({"", false, file}, variables,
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

// It runs a shell for each command that it substitutes.
NFR_EXPORT int wordexp(const char* words, wordexp_t* result, int flags) {
  const TrueSignalMask true_mask;
  return libc().wordexp(words, result, flags);
}

NFR_EXPORT int posix_spawn(pid_t* child, const char* path, const posix_spawn_file_actions_t* actions,
                           const posix_spawnattr_t* attributes, char* const arguments[],
                           char* const variables[]) {
  return spawn(libc().posix_spawn, {path}, child, actions, attributes, arguments, variables);
}

NFR_EXPORT int posix_spawnp(pid_t* child, const char* file, const posix_spawn_file_actions_t* actions,
                            const posix_spawnattr_t* attributes, char* const arguments[],
                            char* const variables[]) {
  return spawn(libc().posix_spawnp, {file, true}, child, actions, attributes, arguments, variables);
}
