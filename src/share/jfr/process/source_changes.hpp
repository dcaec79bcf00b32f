#pragma once

#include "jfr/process/process_table.hpp"
#include "jfr/recorder/chunk_writer.hpp"

namespace nfr::jfr {

// Tells in the recording of each process that is not sampled as the others are.
class SourceChanges {
 public:
  SourceChanges(const ProcessTable& processes, ChunkWriter& writer)
      : processes_(processes), writer_(writer) {}

  void write(RecordedProcess& process, SourceKind source, std::string reason);
  // So that each chunk can be read alone.
  void on_chunk_begin(Nanos now);
  // Those that have sampled any process.
  const std::vector<SourceKind>& covering_sources() const { return covering_; }

 private:
  void write_event(const RecordedProcess& process, Nanos time);

  const ProcessTable& processes_;
  ChunkWriter& writer_;
  std::vector<SourceKind> covering_;
};

// A reason for such a change, or for the choice of the agent.
std::string on_tick_because(std::string_view cause);

}  // namespace nfr::jfr
