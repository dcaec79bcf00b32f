#pragma once

#include "analysis/call_profile.hpp"
#include "analysis/locks.hpp"
#include "analysis/recording_info.hpp"
#include "analysis/slow_io.hpp"

namespace nfr::report {

// Something that a reader should know, and why we say so. doc/report.md gives the rules.
struct Finding {
  enum class Severity { kAlarm, kWarning, kNote };

  struct StackLine {
    std::string text;
    // The function's whole name.
    std::string name;
    bool is_own = false;
  };

  // The view of the page that holds the evidence.
  struct Link {
    analysis::Measure measure = analysis::Measure::kCpu;
    // A whole name, to search for.
    std::string function;
    std::optional<analysis::ThreadIdentity> thread;
    // From the start of the recording.
    std::optional<std::pair<Nanos, Nanos>> range;
    bool hides_idle = false;
  };

  Severity severity = Severity::kNote;
  std::string title;
  std::string evidence;
  // One that tells more, to be pasted.
  std::string command;
  // Leaf first.
  std::vector<StackLine> stack;
  std::optional<Link> link;
  // It matters more than the CPU time, so the page opens on its measure.
  bool leads = false;
};

using ThreadSet = std::set<analysis::ThreadIdentity::Key>;

// What the recording says whatever its samples: crashes, throttling, a busy machine and growing memory.
std::vector<Finding> find_in_recording_info(const analysis::RecordingInfo& about, bool shows_native,
                                            bool has_heap);

// The profiles need Detail::kSamples.
// Why there is little to see, if the profile has next to no samples.
std::optional<Finding> find_scarcity(const analysis::Profile& profile);
// Hot workers and plateaus.
std::vector<Finding> find_in_cpu(const analysis::CallProfile& calls, const analysis::RecordingInfo& about);
std::vector<Finding> find_in_allocations(const analysis::CallProfile& calls);
std::vector<Finding> find_waits(const analysis::CallProfile& wall, const analysis::CallProfile& cpu,
                                const ThreadSet& idle);

// `arguments` are the filters and the files, for the commands that the findings suggest.
std::vector<Finding> find_leaks(const analysis::Profile& live, const std::string& arguments);
std::vector<Finding> find_contention(const analysis::Locks& locks, const analysis::Profile& cpu,
                                     const std::string& arguments);
std::vector<Finding> find_slow_io(const analysis::SlowIo& io, const analysis::Profile& cpu,
                                  const std::string& arguments);

}  // namespace nfr::report
