#pragma once

#include "analysis/call_profile.hpp"
#include "analysis/recording_info.hpp"

namespace nfr::report {

// Something that a reader should know, and why we say so. doc/report.md gives the rules.
struct Finding {
  enum class Severity { kAlarm, kWarning, kNote };

  Severity severity = Severity::kNote;
  std::string title;
  std::string evidence;
  // Leaf first.
  std::vector<std::string> stack;
  // What to look at in the flame graph.
  std::string function;
  std::optional<analysis::ThreadIdentity> thread;
  // From the start of the recording.
  std::optional<std::pair<Nanos, Nanos>> range;
  analysis::Measure measure = analysis::Measure::kCpu;
};

// What the recording says whatever its samples: crashes, throttling, a busy machine and growing memory.
std::vector<Finding> find_in_recording_info(const analysis::RecordingInfo& about);
// Hot workers and plateaus. The profile needs Detail::kSamples.
std::vector<Finding> find_in_samples(const analysis::CallProfile& calls,
                                     const analysis::RecordingInfo& about);

}  // namespace nfr::report
