#pragma once

// When a process that has started has settled. `nfr view startup` and `nfr wait-warm` both go by this.

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace nfr {

// CPU is in processors.
struct StartupSecond {
  void add_cpu(std::string_view thread_name, double processors);

  double cpu = 0;
  // The part of it that a JIT compiler's threads took.
  double compiling = 0;
  uint64_t major_faults = 0;
};

struct SettlingRule {
  // The first of `calm_seconds` calm seconds in a row. doc/warm-start.md says what is calm.
  std::optional<size_t> settled_at(std::span<const StartupSecond> seconds) const;

  double idle_below = 0.1;
  size_t calm_seconds = 3;
};

}  // namespace nfr
