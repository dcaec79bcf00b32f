#pragma once

// A limit of the whole process can fail any call, on any thread. Whoever meets one does without and notes it
// here, so that the user is told once, and of the limit rather than of its many effects.

#include <atomic>
#include <cerrno>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace nfr::os {

enum class Shortage : uint8_t { kMemory, kDescriptors, kThreads };

// A bit for each. The noting is inline for libnfr_warmup, which has File and no more of the runtime.
inline constinit std::atomic<unsigned> g_shortages_met = 0;
inline unsigned bit_of(Shortage shortage) { return 1U << static_cast<unsigned>(shortage); }

inline void note_shortage(Shortage shortage) { g_shortages_met |= bit_of(shortage); }

// Does nothing unless this value of errno means a shortage.
inline void note_shortage_of_error(int error) {
  if (error == ENOMEM) note_shortage(Shortage::kMemory);
  if (error == EMFILE || error == ENFILE) note_shortage(Shortage::kDescriptors);
}

inline bool has_met_shortage() { return g_shortages_met != 0; }
// Those that have not been told yet, each as in "descriptors (ulimit -n is 64)". It allocates nothing, and
// one for which `tell` throws stays new.
void tell_new_shortages(const std::function<void(std::string_view)>& tell);
// For a failure that ends the work: what was told may have gone into a summary that will never be printed.
void renew_shortage(Shortage shortage);
// The new ones, for a failure that has cost the recording nothing. They are new again when they are next met.
std::vector<std::string> withdraw_new_shortages();

}  // namespace nfr::os
