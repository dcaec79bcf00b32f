#pragma once

#include <deque>

#include "analysis/coverage.hpp"
#include "analysis/stack_store.hpp"

namespace nfr::analysis {

// By program, why its allocations were not seen.
using HeapProblems = std::map<std::string, std::string>;
void find_heap_problems(const consumer::Chunk& chunk, const Filter& filter, HeapProblems& problems);

// The snapshots of each process's live heap. They are never added up: the heap of a stretch of time is each
// process's last snapshot in it.
class LiveHeap {
 public:
  // A process that has exited counts for this much longer, so that a short program's last heap is shown.
  static constexpr Nanos kExitGrace = 5 * kSecond;

  struct Row {
    StackId stack = 0;
    int64_t bytes = 0;
    int64_t blocks = 0;
    int64_t samples = 0;
    Nanos oldest = 0;
    Nanos youngest = 0;
  };

  struct Snapshot {
    Nanos time = 0;
    // In all but a process's last snapshot, a stack has one row.
    std::vector<Row> rows;
    // What the filter left out.
    int64_t filtered_bytes = 0;
    bool has_ages = true;
  };

  // One run of one program.
  struct Process {
    ThreadIdentity thread;
    // In the order of time. There is one at least.
    std::vector<Snapshot> snapshots;
    // These are of the last snapshot.
    Nanos tracked = 0;
    int64_t sample_bytes = 0;
    std::string end;
    // After this its last snapshot no longer counts.
    Nanos counts_until = INT64_MAX;
  };

  // Of each process it keeps the last snapshot, and about `history` more at even distances.
  LiveHeap(Filter filter, size_t history) : filter_(std::move(filter)), history_(history) {}

  // Chunks come in their order.
  Status add(const consumer::Chunk& chunk);

  const std::deque<Process>& processes() const { return processes_; }
  // In their order.
  std::span<Process* const> runs_of(int64_t process_id) const { return runs_.at(process_id); }
  // Those whose last snapshots are the live heap.
  std::vector<const Process*> current() const;
  const StackStore& stacks() const { return stacks_; }
  const Coverage& coverage() const { return coverage_; }

 private:
  void add_summary(const consumer::Datum& event, const ThreadIdentity& thread);
  Snapshot* find_snapshot(int64_t process_id, Nanos time);
  void forget_detail(Process& process) const;

  const Filter filter_;
  const size_t history_;
  Coverage coverage_;
  StackStore stacks_;
  std::deque<Process> processes_;
  // The runs of each process id, in their order.
  std::map<int64_t, std::vector<Process*>> runs_;
  // By process id and time. Rows count only once their summary has come, which may be in the next chunk.
  std::map<std::pair<int64_t, Nanos>, Snapshot> unannounced_;
};

}  // namespace nfr::analysis
