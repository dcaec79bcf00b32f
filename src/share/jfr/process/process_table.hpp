#pragma once

#include <map>
#include <memory>

#include "jfr/recorder/chunk_writer.hpp"
#include "runtime/machine/cpu_performance.hpp"
#include "runtime/process/process.hpp"
#include "symbols/jit_map.hpp"
#include "symbols/module_map.hpp"

namespace nfr::jfr {

// The outermost frame of a thread's stacks.
struct ThreadRoot {
  std::shared_ptr<const Module> module;
  Address address = 0;
};

struct RecordedThread {
  ThreadId id = 0;
  std::string name;
  Nanos started = 0;

  Nanos last_sample = 0;
  ThreadRoot root;
  // Sampled CPU time that did not yet make a whole interval.
  Nanos sampled_remainder = 0;

  // At its last ThreadCPULoad event, if it has had one.
  std::optional<CpuTimes> reported_times;
  bool sampled_since_report = false;

  PoolKey key{};
  uint64_t key_chunk = 0;
};

struct ProgramStart {
  ProcessId parent = 0;
  std::string name;
  std::string directory;
  std::string command;
  bool forked = false;
  // Of the first root alone.
  std::vector<std::string> environment;
};

// Spares reading what cannot have changed.
class ActivityGate {
 public:
  // True if the process has run since this was last true, or that is long ago.
  bool is_outdated(ProcessId process);

 private:
  Nanos cpu_ = -1;
  Nanos time_ = 0;
};

struct RecordedProcess {
  ProcessId id = 0;
  // Counts up, so a parent comes before its children.
  uint64_t order = 0;
  ProgramStart program;
  std::map<ThreadId, RecordedThread> threads;
  // Counts the starts, ends and new names of its threads.
  uint64_t thread_changes = 0;
  // What the latest sample or report had mapped.
  std::shared_ptr<const ModuleMap> modules;
  JitMap generated_code;
  ProcessCpuTimes times;
  os::ResidentSet resident;
  // Of each thing that changes only when it runs, so that an idle process costs next to nothing.
  ActivityGate times_gate;
  ActivityGate resident_gate;
  ActivityGate events_gate;
  std::unique_ptr<os::ExitWatch> exit_watch;
  // An agent tells when the program has events of its own, so the others have to be searched.
  bool has_agent = false;
  int64_t children_unheard = 0;
  Nanos last_fork = 0;
};

// The recorded processes and threads. Sample sources say what happens to them, and it writes the events.
class ProcessTable {
 public:
  ProcessTable(ChunkWriter& writer, const Settings& settings, const CPUPerformanceInterface& counters)
      : writer_(writer), settings_(settings), counters_(counters) {}

  // The process that the recording is about. It counts even if no source ever reports it.
  void add_root(ProcessId id, ProgramStart program);
  // A new process, or a known one that has run another program.
  RecordedProcess& start_program(ProcessId id, ProgramStart program, Nanos time);
  void end_process(ProcessId id, Nanos time);
  // Exact, where the last reading was not.
  void set_root_usage(ResourceUsage usage);

  void start_thread(RecordedProcess& process, ThreadId id, ThreadId parent, std::string_view name,
                    Nanos time);
  void rename_thread(RecordedProcess& process, ThreadId id, std::string_view name);
  void end_thread(RecordedProcess& process, ThreadId id, std::optional<CpuTimes> times, Nanos time);
  // Makes up for a start that was lost.
  RecordedThread& thread(RecordedProcess& process, ThreadId id);
  PoolKey key_of(const RecordedProcess& process, RecordedThread& thread);

  void set_modules(RecordedProcess& process, std::shared_ptr<const ModuleMap> modules, Nanos time);
  // Each module once a chunk, however many processes map it.
  void write_libraries(Nanos time);
  void write_thread_loads(Nanos now);
  // The source takes no samples, so a thread without one may have run all the same.
  void expect_unsampled_loads() { samples_show_load_ = false; }
  // The next loads count from now.
  void restart_thread_loads(Nanos now);

  // The CPU time of all processes, ended ones too, as far as it can be known. It never shrinks.
  CpuTimes read_cpu_times();
  // What they have used so far is left out of it.
  void count_cpu_from_now();
  // A running total, as of the last reading of the CPU times.
  PageFaults page_faults() const { return faults_; }
  // The sum of their sizes, and the largest sum or single peak so far.
  os::ResidentSet read_resident_set();

  const std::map<ProcessId, RecordedProcess>& processes() const { return processes_; }
  RecordedProcess* find(ProcessId id);
  // False once the process has been waited for, and its id may be another's.
  bool still_has_its_id(RecordedProcess& process) { return refresh_times(process); }
  ProcessId root() const { return root_; }
  // Set once the root has ended or has said that it is about to.
  const std::optional<os::ProgramEnd>& root_end() const { return root_end_; }
  // The process is in exit(), and may wait to be released.
  void announce_exit(const RecordedProcess& process, std::optional<int> status);
  // The process has begun to have events of its own. It need not be in the tree.
  void announce_events(ProcessId id) { event_callers_.push_back(id); }
  std::vector<ProcessId> take_event_callers() { return std::exchange(event_callers_, {}); }
  // The process is about to fork.
  static void announce_child(RecordedProcess& process, Nanos time);
  // In the past unless a child of an ended or exiting process is still to be heard from.
  Nanos child_expected_until() const { return child_expected_until_; }
  // Makes the oldest process the root, once that has ended. There must be one.
  void promote_oldest();
  bool has_root() const { return has_root_; }
  // Less a root that has announced its exit.
  size_t running_count() const { return processes_.size() - (root_end_ && has_root_ ? 1 : 0); }
  bool is_root(const RecordedProcess& process) const { return has_root_ && process.id == root_; }

 private:
  RecordedProcess& add_process(ProcessId id);
  void write_libraries(const RecordedProcess& process, Nanos time);
  void write_thread_load(const RecordedProcess& process, RecordedThread& thread, CpuTimes times, Nanos now);
  void expect_children_of(const RecordedProcess& process);
  bool refresh_times(RecordedProcess& process);
  std::array<CpuTimes, 2> sum_cpu_times();

  ChunkWriter& writer_;
  const Settings& settings_;
  const CPUPerformanceInterface& counters_;
  std::map<ProcessId, RecordedProcess> processes_;
  ProcessId root_ = 0;
  bool has_root_ = false;
  Nanos child_expected_until_ = 0;
  std::optional<os::ProgramEnd> root_end_;
  uint64_t processes_added_ = 0;
  std::vector<ProcessId> event_callers_;

  // Of the roots that have ended, and of the last one alone.
  CpuTimes ended_roots_;
  CpuTimes last_ended_root_;
  uint64_t peak_resident_ = 0;
  CpuTimes ended_own_;
  std::array<CpuTimes, 2> sums_at_start_;
  CpuTimes total_;
  PageFaults faults_;
  bool samples_show_load_ = true;
  Nanos last_thread_loads_ = 0;

  // By module id.
  HashMap<uint64_t, bool> libraries_written_;
  uint64_t libraries_chunk_ = 0;
};

}  // namespace nfr::jfr
