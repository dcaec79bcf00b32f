#pragma once

#include <cstdint>
#include <string_view>

#include "analysis/selection.hpp"

namespace nfr::analysis {

// What a profile counts. Each has a row in kMeasures, which holds all that differs between them.
enum class Measure : uint8_t { kCpu, kWall, kAllocation };

struct MeasureInfo {
  enum class Unit : uint8_t {
    // In nfr's own recordings, each stands for one period of time.
    kSamples,
    kBytes
  };

  Measure measure;
  // The option that selects it, and its help. Empty for the default.
  std::string_view flag;
  std::string_view help;
  // Its events, and the fields that may weigh one. Without such a field an event counts once.
  std::string_view events;
  std::string_view weights;
  Unit unit = Unit::kSamples;
  // In nfr's own recordings its events are weighed by how long they lasted.
  bool has_durations = false;
  std::string_view title;
  // As in "takes 40% of the CPU time".
  std::string_view quantity;
  // As in "2 s of CPU time", or for bytes "2 MB allocated".
  std::string_view total_suffix;
  std::string_view pprof_type;
  std::string_view why_empty;

  constexpr bool counts_bytes() const { return unit == Unit::kBytes; }
};

inline constexpr MeasureInfo kMeasures[] = {
    {.measure = Measure::kCpu,
     .events = "jdk.ExecutionSample|jdk.CPUTimeSample|datadog.ExecutionSample",
     .title = "CPU",
     .quantity = "CPU time",
     .total_suffix = "of CPU time",
     .pprof_type = "cpu",
     .why_empty = "The recording has no CPU samples (jdk.ExecutionSample events)."},
    {.measure = Measure::kWall,
     .flag = "--wall",
     .help = "Wall-clock time, waiting included, instead of CPU time",
     .events = "nfr.WallClockSample|profiler.WallClockSample|datadog.MethodSample",
     .weights = "samples|weight",
     .has_durations = true,
     .title = "Wall clock",
     .quantity = "threads' wall-clock time",
     .total_suffix = "of threads' wall-clock time",
     .pprof_type = "wall",
     .why_empty = "The recording has no wall-clock samples. `nfr record --wall` takes them."},
    {.measure = Measure::kAllocation,
     .flag = "--alloc",
     .help = "Allocated bytes, as a JVM or async-profiler records them",
     .events = kAllocationEvents,
     .weights = kAllocationWeights,
     .unit = MeasureInfo::Unit::kBytes,
     .title = "Allocation",
     .quantity = "allocated bytes",
     .total_suffix = "allocated",
     .pprof_type = "alloc_space",
     .why_empty = "The recording has no allocation samples."}};

constexpr const MeasureInfo& info_of(Measure measure) { return kMeasures[static_cast<size_t>(measure)]; }

static_assert([] {
  for (const MeasureInfo& row : kMeasures) {
    if (&info_of(row.measure) != &row) return false;
  }
  return true;
}());

}  // namespace nfr::analysis
