#pragma once

#include <algorithm>

#include "posix/agent/libc.hpp"
#include "runtime/agent/hook_port.hpp"

namespace nfr::agent_port {

// As find_next_function, but it also finds one that the C library chooses by the processor.
void* find_called_function(const char* name);

template <size_t Size>
struct FunctionName {
  constexpr FunctionName(const char (&name)[Size]) { std::copy_n(name, Size, text); }
  char text[Size]{};
};

// The function that a hook stands in front of. The first call finds it, so a hook works before any
// constructor has run, and later ones test nothing.
template <FunctionName Name, typename Signature>
struct Next;

template <FunctionName Name, typename Result, typename... Arguments>
struct Next<Name, Result(Arguments...)> {
  using Function = Result (*)(Arguments...);

  static Result first_call(Arguments... arguments) {
    void* function = find_called_function(Name.text);
    // Before 2.34, glibc has some locks only in a program that can have threads.
    if (function == nullptr) return Result();
    call = reinterpret_cast<Function>(function);
    return call(arguments...);
  }
  static inline constinit Function call = first_call;
};

struct CodeRange {
  Address start = 0;
  Address end = 0;

  bool contains(const void* code) const { return reinterpret_cast<Address>(code) - start < end - start; }
};
// Of the library that malloc comes from, once the hooks have started.
extern constinit CodeRange g_allocator_code;
// The agent's own calls reach its hooks too.
bool is_agent_code(const void* code);

// Once g_allocator_code is known.
void start_counting_operators();

}  // namespace nfr::agent_port
