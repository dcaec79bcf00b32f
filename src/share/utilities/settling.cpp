#include "utilities/settling.hpp"

#include <algorithm>

namespace nfr {

void StartupSecond::add_cpu(std::string_view thread_name, double processors) {
  cpu += processors;
  // Of HotSpot, Graal, OpenJ9 and .NET, as Linux cuts their names.
  for (const std::string_view compiler :
       {"C1 Compiler", "C2 Compiler", "JVMCI", "JIT Compilation", ".NET Tiered"}) {
    if (thread_name.starts_with(compiler)) compiling += processors;
  }
}

std::optional<size_t> SettlingRule::settled_at(std::span<const StartupSecond> seconds) const {
  constexpr double kMaxCompiling = 0.05;
  constexpr uint64_t kMaxMajorFaults = 20;
  constexpr double kFallenTo = 0.7;
  constexpr double kSteadyWithin = 0.25;
  double peak = 0;
  bool has_compiled = false;
  for (size_t first = 0; first + calm_seconds <= seconds.size(); first++) {
    const std::span<const StartupSecond> window = seconds.subspan(first, calm_seconds);
    const auto [least, most] = std::ranges::minmax(window, {}, &StartupSecond::cpu);
    const bool is_quiet = std::ranges::all_of(window, [&](const StartupSecond& second) {
      return second.compiling < kMaxCompiling && second.major_faults < kMaxMajorFaults;
    });
    // CPU that is steady at its peak may be a start that is still going on.
    const bool is_past_start = has_compiled || most.cpu <= kFallenTo * peak;
    if (is_quiet &&
        (most.cpu < idle_below || (is_past_start && most.cpu - least.cpu <= kSteadyWithin * most.cpu)))
      return first;
    peak = std::max(peak, seconds[first].cpu);
    has_compiled = has_compiled || seconds[first].compiling >= kMaxCompiling;
  }
  return std::nullopt;
}

}  // namespace nfr
