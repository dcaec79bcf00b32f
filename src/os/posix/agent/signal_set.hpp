#pragma once

// Sets of signals, without the C library's functions, which refuse the signals that it keeps for itself.

#include <signal.h>

#include <climits>
#include <cstddef>

#include "posix/agent/system.hpp"

namespace nfr::agent_port {

inline constexpr int kLastSignal = kSystemMaskSize * CHAR_BIT;
inline constexpr int kSignalsInWord = sizeof(long) * CHAR_BIT;

inline bool contains(const sigset_t& set, int signal) {
  if (signal == kNoSignal) return false;
  const unsigned long word = reinterpret_cast<const unsigned long*>(&set)[(signal - 1) / kSignalsInWord];
  return (word >> (signal - 1) % kSignalsInWord & 1) != 0;
}

inline void set_member(sigset_t& set, int signal, bool is_member) {
  if (signal == kNoSignal) return;
  unsigned long& word = reinterpret_cast<unsigned long*>(&set)[(signal - 1) / kSignalsInWord];
  const unsigned long bit = 1UL << (signal - 1) % kSignalsInWord;
  word = is_member ? word | bit : word & ~bit;
}

inline sigset_t only(int signal) {
  sigset_t set{};
  set_member(set, signal, true);
  return set;
}

// The set's spare words stay empty, since an emulator may take one of them for the mask.
inline sigset_t all_but_memory_faults() {
  sigset_t set{};
  for (int signal = 1; signal <= kLastSignal; signal++)
    set_member(set, signal, signal != SIGSEGV && signal != SIGBUS);
  return set;
}

}  // namespace nfr::agent_port
