#include "posix/agent/environment.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "posix/agent/libc.hpp"
#include "posix/agent/process_state.hpp"
#include "posix/agent/system.hpp"
#include "posix/agent_address.hpp"
#include "runtime/agent/hook_port.hpp"

namespace nfr::agent_port {
namespace {

template <size_t Size>
char* value_in(char* variable, const char (&name)[Size]) {
  const bool matches =
      variable != nullptr && std::strncmp(variable, name, Size - 1) == 0 && variable[Size - 1] == '=';
  return matches ? variable + Size : nullptr;
}

// Takes the agent out of a list of libraries, with the separator that it was joined by.
void remove_agent(char* libraries) {
  char* start = std::strstr(libraries, agent_library());
  if (start == nullptr) return;
  const char* end = start + std::strlen(agent_library());
  if (start != libraries) {
    start--;
  } else if (*end != '\0') {
    end++;
  }
  std::memmove(start, end, std::strlen(end) + 1);
}

}  // namespace

const char* take_invitation() {
  const char* first = value_in(environ[0], os::kAgentVariable);
  if (first == nullptr || first[0] != kHiddenMark) {
    for (char** variable = environ; *variable != nullptr; variable++) {
      if (const char* address = value_in(*variable, os::kAgentVariable)) {
        return address + (address[0] == kHiddenMark ? 1 : 0);
      }
    }
    return nullptr;
  }
  // What was added stands first and is stepped over. Closing a gap instead would mislead the programs
  // that find the auxiliary vector behind the environment.
  environ++;
  for (char** variable = environ; *variable != nullptr; variable++) {
    char* libraries = value_in(*variable, os::kPreloadVariable);
    if (libraries == nullptr) continue;
    if (variable == environ && std::strcmp(libraries, agent_library()) == 0) {
      environ++;
    } else {
      remove_agent(libraries);
    }
  }
  return first + 1;
}

void withdraw_invitation() {
  for (char** variable = environ; variable != nullptr && *variable != nullptr; variable++) {
    if (char* libraries = value_in(*variable, os::kPreloadVariable)) remove_agent(libraries);
  }
}

const char* options_entry() {
  for (char** variable = environ; *variable != nullptr; variable++) {
    if (const char* options = value_in(*variable, os::kOptionsVariable)) {
      return options[std::strspn(options, " \t\r\n")] != '\0' ? *variable : nullptr;
    }
  }
  return nullptr;
}

// Not by setenv, which allocates, and which a shell replaces with one that does not work yet.
void extend_invitation() {
  const ChildEnvironment extended(environ, ChildEnvironment::Agent::kAddedOpenly);
  void* memory =
      mmap(nullptr, extended.memory_needed(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory != MAP_FAILED) environ = const_cast<char**>(extended.build(memory));
}

ChildEnvironment::ChildEnvironment(char* const* variables, Agent agent)
    : variables_(variables), wants_agent_(agent != Agent::kRemoved) {
  bool has_options = false;
  bool has_address = false;
  for (; variables != nullptr && variables[count_] != nullptr; count_++) {
    // The loader heeds the last one.
    if (value_in(variables[count_], os::kPreloadVariable) != nullptr) preload_ = variables[count_];
    has_options = has_options || value_in(variables[count_], os::kOptionsVariable) != nullptr;
    has_address = has_address || value_in(variables[count_], os::kAgentVariable) != nullptr;
  }
  has_library_ =
      preload_ != nullptr && std::strstr(preload_, wants_agent_ ? "libnfr.so" : agent_library()) != nullptr;
  // Options without an address would start a second recorder.
  lacks_address_ = agent == Agent::kAddedOpenly || (wants_agent_ && has_options && !has_address);
  hidden_ = agent == Agent::kAdded && !has_options;
}

size_t ChildEnvironment::memory_needed() const {
  if (has_library_ == wants_agent_ && !lacks_address_) return 0;
  const size_t preload_size = sizeof os::kPreloadVariable + (preload_ != nullptr ? std::strlen(preload_) : 0);
  return (count_ + 3) * sizeof(char*) + preload_size + std::strlen(agent_library()) +
         sizeof os::kAgentVariable + std::strlen(recorder_address()) + 8;
}

char* const* ChildEnvironment::build(void* memory) const {
  if (memory_needed() == 0) return variables_;
  auto** const list = static_cast<char**>(memory);
  char** next = list;
  auto* text = reinterpret_cast<char*>(list + count_ + 3);

  if (wants_agent_) {
    *next++ = text;
    const char equals[] = {'=', hidden_ ? kHiddenMark : '\0', '\0'};
    text = stpcpy(stpcpy(stpcpy(text, os::kAgentVariable), equals), recorder_address()) + 1;
  }
  char* const preload = text;
  text = preload_ != nullptr ? stpcpy(text, preload_) : stpcpy(text, os::kPreloadVariable);
  if (wants_agent_) {
    if (!has_library_ && preload_ != nullptr && agent::kHasHooks &&
        std::strstr(preload_, os::kAllocatorMark) != nullptr) {
      stpcpy(stpcpy(stpcpy(preload + sizeof os::kPreloadVariable, agent_library()), ":"),
             preload_ + sizeof os::kPreloadVariable);
    } else if (!has_library_) {
      stpcpy(stpcpy(text, preload_ != nullptr ? ":" : "="), agent_library());
    }
    if (preload_ == nullptr) *next++ = preload;
  } else {
    remove_agent(value_in(preload, os::kPreloadVariable));
  }
  for (size_t i = 0; i < count_; i++) *next++ = variables_[i] == preload_ ? preload : variables_[i];
  *next = nullptr;
  return list;
}

}  // namespace nfr::agent_port
