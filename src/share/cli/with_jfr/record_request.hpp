#pragma once

// What the two ways of `nfr record` share.

#include "jfr/recorder/output_file.hpp"
#include "jfr/service/flight_recorder.hpp"

namespace nfr::cli {

// The command's options, checked.
struct RecordRequest {
  std::string output;
  std::string source;
  jfr::Settings settings;
  Nanos duration = kForever;
  size_t stack_depth = 0;
  uint64_t max_chunk_size = 0;
  uint64_t debug_memory = 0;
  std::vector<std::string> debug_directories;

  // For a recording that starts now.
  jfr::RecordingPlan plan() const;
  Nanos deadline() const;
  int cannot_write(const Error& error) const;
  // Puts the file in its place, or says why not.
  bool save(const jfr::FlightRecorder& recorder, jfr::OutputFile& file) const;
  void summarize(jfr::FlightRecorder& recorder, size_t still_running) const;
};

// Each returns the exit status. The first does not return once the program has run.
int record_launch(const RecordRequest& request, const std::vector<std::string>& program);
int record_attach(const RecordRequest& request, ProcessId process);
// Through the recorder that the process has already. It fails if that one refuses. Nothing if there is none,
// or it records other processes too.
std::optional<Result<int>> record_through_recorder(const RecordRequest& request, ProcessId process);

}  // namespace nfr::cli
