#pragma once

// What `nfr record -e` can sample. Each has an event, whose setting `every` is the count between two samples.

#include "jfr/recorder/settings.hpp"
#include "runtime/process/counter.hpp"

namespace nfr::jfr {

struct CounterOption {
  std::string_view name;
  os::Counter counter;
  TypeId event;
  // A prime, so that it keeps step with no loop.
  int64_t default_period;
};

inline constexpr CounterOption kCounterOptions[] = {
    {"page-faults", os::Counter::kPageFaults, TypeId::kPageFaultSample, 101},
    {"context-switches", os::Counter::kContextSwitches, TypeId::kContextSwitchSample, 11},
    {"cycles", os::Counter::kCycles, TypeId::kCycleSample, 30'000'001},
    {"instructions", os::Counter::kInstructions, TypeId::kRetiredInstructionSample, 30'000'001},
    {"cache-misses", os::Counter::kCacheMisses, TypeId::kCacheMissSample, 100'003},
    {"branch-misses", os::Counter::kBranchMisses, TypeId::kBranchMissSample, 100'003}};

std::vector<std::string_view> counter_names();
// Whether it is the event of one of them.
bool is_counter_sample(TypeId event);
bool has_counters(const Settings& settings);
// `text` is NAME or NAME=PERIOD.
Status apply_counter_option(std::string_view text, Settings& settings);

}  // namespace nfr::jfr
