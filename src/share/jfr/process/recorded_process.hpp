#pragma once

#include <map>
#include <memory>

#include "jfr/process/activity_gate.hpp"
#include "jfr/process/address_space.hpp"
#include "jfr/process/interpreter_module.hpp"
#include "jfr/process/thread_ids.hpp"
#include "jfr/recorder/source_kind.hpp"
#include "jfr/recorder/thread_label.hpp"
#include "runtime/machine/cpu_performance.hpp"
#include "runtime/process/process.hpp"
#include "symbols/jit_map.hpp"

namespace nfr::jfr {

// The outermost frame of a thread's stacks.
struct ThreadRoot {
  std::shared_ptr<const Module> module;
  Address offset = 0;
};

struct RecordedThread {
  ThreadId id = 0;
  std::string name;
  SharedThreadLabel label;
  Nanos started = 0;

  Nanos last_sample = 0;
  ThreadRoot root;
  // Sampled CPU time that did not yet make a whole interval.
  Nanos sampled_remainder = 0;

  // What its next ThreadCPULoad event counts from, and when it had the last; 0 if it has had none.
  CpuTimes reported_times;
  Nanos last_report = 0;
  // Its counters end with it, and then these stand in: the weight of its samples, or else the last reading.
  CpuTimes sampled_since_report;
  CpuTimes last_times;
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

struct RecordedProcess {
  ProcessId id = 0;
  // Counts up, so a parent comes before its children.
  uint64_t order = 0;
  ProgramStart program;
  // Null unless the scope is more than one tree.
  std::shared_ptr<const Placement> placement;
  // When the program was known to run.
  Nanos program_started = 0;
  std::map<ThreadId, RecordedThread> threads;
  // Counts the starts, ends and new names of its threads.
  uint64_t thread_changes = 0;
  AddressSpace address_space;
  // Null until a stack has code outside the modules.
  std::shared_ptr<JitMap> generated_code;
  ProcessInterpreter interpreter;
  std::unique_ptr<os::ExitWatch> exit_watch;
  // An agent tells when the program has events of its own, so the others have to be searched.
  bool has_agent = false;
  ActivityGate events_gate;
  // Of a process with an agent.
  ThreadIds thread_ids;
  bool has_announced_exec = false;
  // The agent's module, if it has hooks. Their frames stand between the program and the C library.
  std::optional<ModuleId> hooks_module;
  // Why its agent's samples cannot be relied on, if that is known from the start.
  std::string_view agent_obstacle;

  // The source that samples it in the place of the recording's own.
  std::optional<SourceKind> cover;
  // Why it is not sampled as the others are, if it is not.
  std::string source_reason;
  // Running totals: what its samples stand for, those that were lost, and the most that it is known to have
  // used.
  Nanos sampled_cpu = 0;
  Nanos lost_cpu = 0;
  Nanos known_cpu = 0;
  // As it ended, so known_cpu is all of it.
  bool has_told_its_cpu = false;
  // Empty unless a cause is known for which its program lacks samples.
  std::string why_unsampled;
  // Its samples tell system time from user time.
  bool has_kernel_samples = false;

  // ResourceAccount keeps these.
  ProcessCpuTimes times;
  os::ResidentSet resident;
  // Its share of its pages, with what `resident` was when that was read. The time is 0 if it never was tried.
  std::optional<uint64_t> proportional_size;
  os::ResidentSet resident_then;
  Nanos proportional_time = 0;
  ActivityGate times_gate;
  ActivityGate resident_gate;

  // ThreadLoads keeps these.
  ActivityGate loads_gate;
  bool has_had_other_threads = false;

  // What its program has put in the place of its command line, if anything. read_titles keeps these.
  std::string title;
  Nanos title_read = 0;
  ActivityGate title_gate;

  // Scope keeps these.
  bool is_root = false;
  int64_t children_unheard = 0;
  Nanos last_fork = 0;
};

}  // namespace nfr::jfr
