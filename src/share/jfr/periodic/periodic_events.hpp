#pragma once

#include "jfr/periodic/thread_loads.hpp"
#include "jfr/process/process_events.hpp"
#include "jfr/process/scope.hpp"
#include "runtime/machine/container.hpp"
#include "runtime/machine/cpu_information.hpp"

namespace nfr::jfr {

// The events that describe the machine and the processes, each written when its setting says.
// One that the port cannot feed is left out.
class PeriodicEvents {
 public:
  // What it asks about the recorded processes.
  struct Processes {
    ProcessTable& table;
    const Scope& scope;
    ResourceAccount& resources;
    ProcessEvents& events;
  };

  PeriodicEvents(ChunkWriter& writer, const Settings& settings, const Processes& processes,
                 const CPUInformationInterface& information, const CPUPerformanceInterface& counters);

  ThreadLoads& thread_loads() { return thread_loads_; }
  // The scope must have its root.
  void attach(Nanos now, bool was_running);
  // Takes the readings that the next loads and rates are measured from.
  void resume(Nanos now);
  // Whether the system has killed for lack of memory in the processes' container since attach().
  bool has_new_memory_kill() const;
  void on_chunk_begin(Nanos now);
  // The timed events are written too, so that the shortest chunk has them.
  void on_chunk_end(Nanos now);
  void write_due(Nanos now);
  Nanos next_due() const;

 private:
  struct Task {
    TypeId event;
    void (PeriodicEvents::*write)(Nanos now);
    Nanos last_written = 0;
    bool ever_written = false;
  };

  void run(Task& task, Nanos now);
  Nanos due(const Task& task) const;

  void cpu_information(Nanos now);
  void virtualization(Nanos now);
  void os_information(Nanos now);
  void physical_memory(Nanos now);
  void cpu_load(Nanos now);
  void thread_cpu_load(Nanos now) { thread_loads_.write(now); }
  void page_faults(Nanos now);
  void context_switch_rate(Nanos now);
  void resident_set_size(Nanos now);
  void native_libraries(Nanos now) { processes_.events.write_libraries(now); }
  void program_information(Nanos now);
  void process_list(Nanos now);
  void environment(Nanos now);
  void container_configuration(Nanos now);
  void container_cpu_usage(Nanos now);
  void container_throttling(Nanos now);
  void container_memory_usage(Nanos now);

  ChunkWriter& writer_;
  const Settings& settings_;
  Processes processes_;
  const CPUInformationInterface& information_;
  const CPUPerformanceInterface& counters_;
  ThreadLoads thread_loads_{writer_, settings_, processes_.table, processes_.resources, counters_};
  std::vector<Task> tasks_;

  Nanos started_ = 0;
  // No chunk has begun since resume().
  bool is_fresh_ = false;
  // The recording has begun with the program, and has yet to say what has started so far.
  bool lacks_starts_ = false;
  std::string command_;
  std::vector<std::string> environment_;
  std::unique_ptr<os::Container> container_;
  int64_t memory_kills_ = 0;
  PageFaults last_faults_;

  struct {
    Nanos time = 0;
    CpuTimes processes;
    MachineCpuTimes machine;
  } last_load_;
  struct {
    Nanos time = 0;
    uint64_t count = 0;
  } last_switches_;
};

}  // namespace nfr::jfr
