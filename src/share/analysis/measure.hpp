#pragma once

#include <cstdint>
#include <string_view>

#include "analysis/selection.hpp"

namespace nfr::analysis {

// What a profile counts. Each has a row in kMeasures, which holds all that differs between them.
enum class Measure : uint8_t {
  kCpu,
  kWall,
  kAllocation,
  kLive,
  kLocks,
  kIo,
  kPageFaults,
  kContextSwitches,
  kCycles,
  kInstructions,
  kCacheMisses,
  kBranchMisses
};

struct MeasureInfo {
  enum class Unit : uint8_t {
    // In nfr's own recordings, each stands for one period of time.
    kSamples,
    kBytes,
    kNanoseconds,
    // Of a counter, such as page faults.
    kEvents
  };

  Measure measure;
  // In JSON.
  std::string_view name;
  // The option that selects it, and its help. Empty for the default.
  std::string_view flag;
  std::string_view help;
  // Its events, and the fields that may weigh one. Without such a field an event counts once.
  std::string_view events;
  std::string_view weights;
  Unit unit = Unit::kSamples;
  // Its events are weighed by how long they lasted. For samples, that is so in nfr's own recordings only.
  bool has_durations = false;
  std::string_view title;
  // As in "takes 40% of the CPU time".
  std::string_view quantity;
  // As in "2 s of CPU time", or for bytes "2 MB allocated".
  std::string_view total_suffix;
  std::string_view pprof_type;
  std::string_view why_empty;
  // The same, where its events were turned on.
  std::string_view why_none = "";

  constexpr bool counts_bytes() const { return unit == Unit::kBytes; }
  constexpr bool counts_samples() const { return unit == Unit::kSamples; }
  constexpr bool counts_events() const { return unit == Unit::kEvents; }
};

// Its flag is "-e NAME".
constexpr MeasureInfo counter_measure(Measure measure, std::string_view flag, std::string_view event,
                                      std::string_view title, std::string_view quantity) {
  const std::string_view name = flag.substr(flag.find(' ') + 1);
  return {
      .measure = measure,
      .name = name,
      .flag = flag,
      .events = event,
      .weights = "weight",
      .unit = MeasureInfo::Unit::kEvents,
      .title = title,
      .quantity = quantity,
      .total_suffix = quantity,
      .pprof_type = name,
      .why_empty = "The recording has no samples of that counter. `nfr record` takes them with the same -e.",
      .why_none =
          "The counter was recorded, but no thread counted enough for a sample. `nfr record -e NAME=1` "
          "samples every count."};
}

inline constexpr MeasureInfo kMeasures[] = {
    {.measure = Measure::kCpu,
     .name = "cpu",
     .events = "jdk.ExecutionSample|jdk.CPUTimeSample|datadog.ExecutionSample",
     .title = "CPU",
     .quantity = "CPU time",
     .total_suffix = "of CPU time",
     .pprof_type = "cpu",
     .why_empty = "The recording has no CPU samples (jdk.ExecutionSample events)."},
    {.measure = Measure::kWall,
     .name = "wall",
     .flag = "--wall",
     .help = "Wall-clock time, waiting included",
     .events = "nfr.WallClockSample|profiler.WallClockSample|datadog.MethodSample",
     .weights = "samples|weight",
     .has_durations = true,
     .title = "Wall clock",
     .quantity = "threads' wall-clock time",
     .total_suffix = "of threads' wall-clock time",
     .pprof_type = "wall",
     .why_empty = "The recording has no wall-clock samples. `nfr record --wall` takes them."},
    {.measure = Measure::kAllocation,
     .name = "allocation",
     .flag = "--alloc",
     .help = "Allocated bytes, freed or not",
     .events = kAllocationEvents,
     .weights = kAllocationWeights,
     .unit = MeasureInfo::Unit::kBytes,
     .title = "Allocation",
     .quantity = "allocated bytes",
     .total_suffix = "allocated",
     .pprof_type = "alloc_space",
     .why_empty = "The recording has no allocation samples. `nfr record --alloc` takes them.",
     .why_none = "Allocations were recorded, but too few bytes were allocated for a sample."},
    {.measure = Measure::kLive,
     .name = "live",
     .flag = "--live",
     .help = "The bytes that were not yet freed at the end",
     .events = "nfr.LiveHeap",
     .unit = MeasureInfo::Unit::kBytes,
     .title = "Live heap",
     .quantity = "live heap",
     .total_suffix = "live",
     .pprof_type = "inuse_space",
     .why_empty = "The recording has no snapshot of the live heap. `nfr record --alloc` takes them.",
     .why_none = "The live heap was recorded, and no sampled block was live at the end."},
    {.measure = Measure::kLocks,
     .name = "locks",
     .flag = "--locks",
     .help = "The time that threads waited for locks",
     .events = kLockEvents,
     .unit = MeasureInfo::Unit::kNanoseconds,
     .has_durations = true,
     .title = "Locks",
     .quantity = "time waited for locks",
     .total_suffix = "waited for locks",
     .pprof_type = "delay",
     .why_empty = "The recording has no waits for locks. `nfr record --locks` records them.",
     .why_none = "Waits for locks were recorded, and no thread waited long enough to be seen."},
    {.measure = Measure::kIo,
     .name = "io",
     .flag = "--io",
     .help = "The time in slow reads, writes and syncs",
     .events = kIoEvents,
     .unit = MeasureInfo::Unit::kNanoseconds,
     .has_durations = true,
     .title = "I/O",
     .quantity = "time in slow I/O",
     .total_suffix = "in slow I/O",
     .pprof_type = "delay",
     .why_empty =
         "The recording has no I/O events. `nfr record --io` records slow files, and --sockets slow sockets.",
     .why_none = "I/O was recorded, and no call reached the threshold."},
    counter_measure(Measure::kPageFaults, "-e page-faults", "nfr.PageFaultSample", "Page faults",
                    "page faults"),
    counter_measure(Measure::kContextSwitches, "-e context-switches", "nfr.ContextSwitchSample",
                    "Context switches", "context switches"),
    counter_measure(Measure::kCycles, "-e cycles", "nfr.CycleSample", "Cycles", "cycles"),
    counter_measure(Measure::kInstructions, "-e instructions", "nfr.RetiredInstructionSample", "Instructions",
                    "instructions"),
    counter_measure(Measure::kCacheMisses, "-e cache-misses", "nfr.CacheMissSample", "Cache misses",
                    "cache misses"),
    counter_measure(Measure::kBranchMisses, "-e branch-misses", "nfr.BranchMissSample", "Branch misses",
                    "branch misses")};

constexpr const MeasureInfo& info_of(Measure measure) { return kMeasures[static_cast<size_t>(measure)]; }

static_assert([] {
  for (const MeasureInfo& row : kMeasures) {
    if (&info_of(row.measure) != &row) return false;
  }
  return true;
}());

}  // namespace nfr::analysis
