#pragma once

#include "jfr/process/recorded_process.hpp"

namespace nfr::jfr {

// It is told of each change to the table. What ends is still there during the call.
class ProcessListener {
 public:
  virtual ~ProcessListener() = default;

  virtual void on_program_start(RecordedProcess&, Nanos) {}
  // Its threads end after this.
  virtual void on_process_end(RecordedProcess&, Nanos) {}
  virtual void on_thread_start(RecordedProcess&, RecordedThread&, const RecordedThread* /*parent*/, Nanos) {}
  virtual void on_thread_end(RecordedProcess&, RecordedThread&, std::optional<CpuTimes>, Nanos) {}
  virtual void on_new_modules(const RecordedProcess&, Nanos) {}
};

// The recorded processes and their threads. Sources say what happens to them, and listeners act on it.
class ProcessTable {
 public:
  // It must live for as long as the table changes, or until it is removed.
  void add_listener(ProcessListener& listener) { listeners_.push_back(&listener); }
  void remove_listener(ProcessListener& listener) { std::erase(listeners_, &listener); }

  // For a source that is told of every end, and may have more processes than there are descriptors.
  void stop_watching_exits() { watches_exits_ = false; }
  bool watches_exits() const { return watches_exits_; }

  // One that is running already. No listener is told, since a source may yet report its start.
  RecordedProcess& add_process(ProcessId id, ProgramStart program);
  // A new process, or a known one that has run another program. A fork has its parent's modules.
  RecordedProcess& start_program(ProcessId id, ProgramStart program, Nanos time);
  void end_process(ProcessId id, Nanos time);

  void start_thread(RecordedProcess& process, ThreadId id, ThreadId parent, std::string_view name,
                    Nanos time);
  static void rename_thread(RecordedProcess& process, ThreadId id, std::string_view name);
  void end_thread(RecordedProcess& process, ThreadId id, std::optional<CpuTimes> times, Nanos time);
  // Makes up for a start that was lost.
  static RecordedThread& thread(RecordedProcess& process, ThreadId id);

  // Tells the listeners if its address space has gained a module.
  void notice_modules(RecordedProcess& process, Nanos time);

  // Those that have ended count too.
  uint64_t count_added() const { return processes_added_; }
  const std::map<ProcessId, RecordedProcess>& all() const { return processes_; }
  // For changing them, not for adding or erasing one.
  std::map<ProcessId, RecordedProcess>& all() { return processes_; }
  RecordedProcess* find(ProcessId id);
  bool contains(ProcessId id) const { return processes_.contains(id); }

 private:
  void end_threads(RecordedProcess& process, Nanos time);

  std::map<ProcessId, RecordedProcess> processes_;
  bool watches_exits_ = true;
  uint64_t processes_added_ = 0;
  std::vector<ProcessListener*> listeners_;
};

}  // namespace nfr::jfr
