#pragma once

#include <map>
#include <memory>

#include "jfr/recorder/chunk_writer.hpp"
#include "runtime/cpu_performance.hpp"
#include "runtime/process.hpp"
#include "symbols/module_map.hpp"

namespace nfr::jfr {

struct RecordedThread {
  ThreadId id = 0;
  std::string name;
  Nanos started = 0;

  Nanos last_sample = 0;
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
};

struct RecordedProcess {
  ProcessId id = 0;
  // Counts up, so a parent comes before its children.
  uint64_t order = 0;
  ProgramStart program;
  std::map<ThreadId, RecordedThread> threads;
  // What the latest sample or report had mapped.
  std::shared_ptr<const ModuleMap> modules;
  ProcessCpuTimes times;
  std::unique_ptr<os::ExitWatch> exit_watch;
};

// The recorded processes and threads. Sample sources say what happens to them, and it writes the events.
class ProcessTree {
 public:
  ProcessTree(ChunkWriter& writer, const Settings& settings, const CPUPerformanceInterface& counters)
      : writer_(writer), settings_(settings), counters_(counters) {}

  // The process that the recording is about. It counts even if no source ever reports it.
  void add_root(ProcessId id, ProgramStart program);
  // A new process, or a known one that has run another program.
  RecordedProcess& start_program(ProcessId id, ProgramStart program, Nanos time);
  void end_process(ProcessId id, Nanos time);
  // Exact, where the last reading was not.
  void set_root_usage(ResourceUsage usage) { ended_root_ = usage; }
  uint64_t root_peak_resident() const { return ended_root_.peak_resident; }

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

  // The CPU time of all processes, ended ones too, as far as it can be known. It never shrinks.
  CpuTimes read_cpu_times();

  const std::map<ProcessId, RecordedProcess>& processes() const { return processes_; }
  RecordedProcess* find(ProcessId id);
  ProcessId root() const { return root_; }

 private:
  RecordedProcess& add_process(ProcessId id);
  void write_libraries(const RecordedProcess& process, Nanos time);
  void write_thread_load(const RecordedProcess& process, RecordedThread& thread, CpuTimes times, Nanos now);
  void refresh_times(RecordedProcess& process);

  ChunkWriter& writer_;
  const Settings& settings_;
  const CPUPerformanceInterface& counters_;
  std::map<ProcessId, RecordedProcess> processes_;
  ProcessId root_ = 0;
  uint64_t processes_added_ = 0;

  ResourceUsage ended_root_;
  CpuTimes ended_own_;
  CpuTimes total_;
  Nanos last_thread_loads_ = 0;

  // By module id.
  HashMap<uint64_t, bool> libraries_written_;
  uint64_t libraries_chunk_ = 0;
};

}  // namespace nfr::jfr
