#pragma once

// Watches the program confine itself, and gives up in time whatever its filter would forbid.

namespace nfr::agent_port {

// Makes a call of the program's to prctl or seccomp, with the first three arguments that it has.
long confine(long system_call, long first, long second, long third, long (*call)(void*), void* argument);

template <typename Call>
long confine(long system_call, long first, long second, long third, Call call) {
  return confine(
      system_call, first, second, third,
      [](void* function) -> long { return (*static_cast<Call*>(function))(); }, &call);
}

}  // namespace nfr::agent_port
