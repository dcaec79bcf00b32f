#pragma once

#include "jfr/process/process_table.hpp"

namespace nfr::jfr {

// Writes the events that tell of the starts and ends in the table, and of the processes' libraries.
class ProcessEvents final : public ProcessListener {
 public:
  ProcessEvents(ProcessTable& processes, ChunkWriter& writer, const Settings& settings)
      : processes_(processes), writer_(writer), settings_(settings) {
    processes.add_listener(*this);
  }
  ProcessEvents(const ProcessEvents&) = delete;

  // Of all that is in the table, for a source that has found it before the first chunk was open.
  void write_starts();
  // Each module once a chunk, however many processes map it.
  void write_libraries(Nanos now);

 private:
  void on_program_start(RecordedProcess& process, Nanos time) override;
  void on_process_end(RecordedProcess& process, Nanos time) override;
  void on_thread_start(RecordedProcess& process, RecordedThread& thread, const RecordedThread* parent,
                       Nanos time) override;
  void on_thread_end(RecordedProcess& process, RecordedThread& thread, std::optional<CpuTimes> times,
                     Nanos time) override;
  void on_new_modules(const RecordedProcess& process, Nanos time) override;

  ProcessTable& processes_;
  ChunkWriter& writer_;
  const Settings& settings_;
  PerChunk<HashMap<ModuleId, bool>> libraries_written_;
  // When a process lost its last thread. The recorder may hear of the process's own end much later.
  std::map<ProcessId, Nanos> last_thread_ends_;
};

}  // namespace nfr::jfr
