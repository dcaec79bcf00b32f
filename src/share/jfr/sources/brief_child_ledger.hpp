#pragma once

#include <map>
#include <string>

#include "transport/brief_children.hpp"
#include "utilities/time.hpp"

namespace nfr::jfr {

// What one child's agent has reported, from its fork or exec to its next exec or its end.
struct ChildRun {
  ChildKind kind = 0;
  std::string program;
  Nanos cpu = 0;
  // It had something else to record: threads, children, events or a crash.
  bool is_eventful = false;
};

// Finds the kinds of one process's children that its agent should leave out. A kind earns that by many brief
// runs in a row, and keeps it only for a few seconds, and only while such children keep coming fast.
class BriefChildLedger {
 public:
  static constexpr int kRunsNeeded = 48;
  // On average a run must be shorter than a tick of the kernel, on which alone a new process is sampled.
  static constexpr Nanos kBriefRun = 3 * kMillisecond;
  static constexpr Nanos kLongRun = 20 * kMillisecond;
  static constexpr Nanos kMaxGap = 20 * kMillisecond;
  static constexpr Nanos kTerm = 5 * kSecond;

  // Whether brief_kinds() has grown.
  bool add_run(const ChildRun& run, Nanos now);
  // The agent has left out `count` more. True if the stream has dried up, so one of the last may be running
  // still. brief_kinds() is empty after that, and after each term.
  bool add_left_out(uint32_t count, Nanos now);

  // With the name of each one's program.
  const std::map<ChildKind, std::string>& brief_kinds() const { return brief_kinds_; }

 private:
  struct Streak {
    int runs = 0;
    int runs_needed = kRunsNeeded;
    Nanos start = 0;
    Nanos cpu = 0;
  };

  std::map<ChildKind, Streak> streaks_;
  std::map<ChildKind, std::string> brief_kinds_;
  Nanos term_start_ = 0;
  Nanos counting_since_ = 0;
  int64_t left_out_ = 0;
};

}  // namespace nfr::jfr
