#pragma once

#include <map>
#include <memory>

#include "jfr/process/activity_gate.hpp"
#include "jfr/process/address_space.hpp"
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

  // At its last ThreadCPULoad event, if it has had one.
  std::optional<CpuTimes> reported_times;
  bool sampled_since_report = false;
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
  // When the program was known to run.
  Nanos program_started = 0;
  std::map<ThreadId, RecordedThread> threads;
  // Counts the starts, ends and new names of its threads.
  uint64_t thread_changes = 0;
  AddressSpace address_space;
  JitMap generated_code;
  std::unique_ptr<os::ExitWatch> exit_watch;
  // An agent tells when the program has events of its own, so the others have to be searched.
  bool has_agent = false;
  ActivityGate events_gate;

  // ResourceAccount keeps these.
  ProcessCpuTimes times;
  os::ResidentSet resident;
  ActivityGate times_gate;
  ActivityGate resident_gate;

  // Scope keeps these.
  bool is_root = false;
  int64_t children_unheard = 0;
  Nanos last_fork = 0;
};

}  // namespace nfr::jfr
