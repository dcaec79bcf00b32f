#pragma once

#include "analysis/call_profile.hpp"
#include "analysis/recording_info.hpp"
#include "utilities/settling.hpp"

namespace nfr::analysis {

// The first minutes of a recording, second by second, and what ran only until the process had settled.
struct Startup {
  struct Second {
    StartupSecond load;
    // In processors, by name.
    std::map<std::string, double> threads;
    uint64_t minor_faults = 0;
    uint64_t libraries = 0;
  };

  // A thread's name or a function, and its seconds of CPU.
  struct Cause {
    Function what;
    double before = 0;
    double after = 0;
  };

  // The profile is of CPU, with Detail::kSamples.
  Startup(const CallProfile& calls, const RecordingInfo& about);

  // The last may be only part of one.
  std::vector<Second> seconds;
  size_t whole_seconds = 0;
  // Without the start, there is no moment of settling.
  bool holds_start = true;
  std::optional<size_t> settled_at;
  // The largest first. Each took at least five times as much a second before as after. Without settling, all.
  std::vector<Cause> threads;
  std::vector<Cause> functions;
  // Else functions are counted in samples.
  bool has_time = false;
};

}  // namespace nfr::analysis
