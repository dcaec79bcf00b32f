#pragma once

// The short options for heap, locks and I/O. Each stands for the settings of one event or a few.

#include "jfr/recorder/settings.hpp"

namespace nfr::jfr {

struct HookOption {
  std::string_view name;
  std::string_view value_name;
  std::string_view help;
  std::string_view limit_name;
  // Between blanks.
  std::string_view events;
};

inline constexpr HookOption kHookOptions[] = {
    {"alloc", "SIZE", "Sample the heap once in so many bytes, and track leaks (default: 512k)", "bytes",
     "jdk.ObjectAllocationSample"},
    {"locks", "TIME", "Record waits for locks that take so long, and sample shorter ones (default: 1ms)",
     "threshold", "jdk.JavaMonitorEnter"},
    {"io", "TIME", "Record reads, writes and syncs of files that take so long (default: 10ms)", "threshold",
     "jdk.FileRead jdk.FileWrite jdk.FileForce"},
    {"sockets", "TIME", "Record reads and writes of sockets that take so long (default: 10ms)", "threshold",
     "jdk.SocketRead jdk.SocketWrite"}};

// `value` is true, false, off, or the limit. Returns whether it is on.
Result<bool> apply_hook_option(const HookOption& option, std::string_view value, Settings& settings);

// Why a program that was started without them has no hooks.
std::string usual_hook_obstacle();
std::string why_no_hooks(std::string_view obstacle);

}  // namespace nfr::jfr
