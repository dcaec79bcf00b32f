#pragma once

#include "jfr/process/creation_gate.hpp"
#include "jfr/process/process_table.hpp"

namespace nfr::jfr {

// Keeps the tree's threads and processes current by looking, for a source that is not told of them.
// It misses what begins and ends between two looks, and a daemon whose parent does not live until the next.
class ProcessFollower {
 public:
  struct Changes {
    // Processes that are new, or have begun to run another program.
    std::vector<ProcessId> programs;
    // Those, and the processes whose threads have changed.
    std::vector<ProcessId> threads;
  };

  // A root that is `launching` has yet to run its program, and is left alone until it does.
  // For a source that covers for another, it keeps to the processes with that `cover`, and finds no new ones.
  ProcessFollower(ProcessId root, bool launching, std::optional<SourceKind> cover = std::nullopt);

  // Looks take a small share of the time, however large the tree.
  Nanos next_look() const { return next_look_; }
  // Skips the processes that have not run, unless it is `thorough`.
  Changes look(ProcessTable& table, bool thorough = false);
  bool is_launching() const { return launcher_image_ != 0; }
  // Someone else has kept the tree so far.
  void forget() { seen_.clear(); }
  // Makes its threads in the table those that live now. True if that is a change.
  static bool list_threads(RecordedProcess& process, ProcessTable& table, Nanos now);

 private:
  struct Seen {
    uint64_t order = 0;
    Nanos cpu = -1;
    uint64_t image = 0;
    // As of the last listing of its threads.
    uint64_t creations = 0;
    Nanos names_read = 0;
  };

  bool look_at(RecordedProcess& process, ProcessTable& table, bool thorough, Changes& changes);
  void read_names(RecordedProcess& process, Seen& seen) const;
  void find_children(ProcessTable& table, Changes& changes);

  ProcessId root_;
  std::optional<SourceKind> cover_;
  // Of the root before its exec; 0 after it.
  uint64_t launcher_image_ = 0;
  std::map<ProcessId, Seen> seen_;
  // The machine's processes as of the last search, sorted.
  std::vector<ProcessId> searched_;
  // Those of them that were there before the launch or the attach. None of these is an orphan of the tree.
  std::vector<ProcessId> preexisting_;
  uint64_t creations_ = 0;
  CreationGate search_gate_;
  // A parent may fork and fall asleep just after the creations were counted, and be seen to run a look too
  // early.
  bool has_any_run_since_search_ = false;
  Nanos now_ = 0;
  Nanos next_look_ = 0;
};

// As far as the system tells. Fails as os::describe_process does.
Result<ProgramStart> describe_program(ProcessId process);

}  // namespace nfr::jfr
