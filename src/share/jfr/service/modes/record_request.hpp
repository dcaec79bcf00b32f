#pragma once

// `nfr record`: one recording, written straight into its file.

#include "jfr/recorder/output_file.hpp"
#include "jfr/service/console.hpp"
#include "jfr/service/flight_recorder.hpp"

namespace nfr::jfr {

// A recorder that is ready to be attached, and the file that it writes to.
struct FileRecorder {
  std::unique_ptr<OutputFile> file;
  std::unique_ptr<FlightRecorder> recorder;
};

// The command's options, checked.
struct RecordRequest {
  std::string output;
  SourceKind source = SourceKind::kAutomatic;
  Settings settings;
  // Those of kHookOptions that are on, each after a blank.
  std::string hook_options;
  Nanos duration = kForever;
  size_t stack_depth = 0;
  uint64_t max_chunk_size = 0;
  uint64_t debug_memory = 0;
  std::vector<std::string> debug_directories;

  Result<FileRecorder> open() const;
  // For a recording that starts now.
  RecordingPlan plan() const;
  Nanos deadline() const;
  // As in "for 30 s".
  std::string length() const;
  Error cannot_write(const Error& error) const;
  // Puts the file in its place.
  Status save(const FlightRecorder& recorder, OutputFile& file, Console& console) const;
  void summarize(FlightRecorder& recorder, size_t still_running, Console& console) const;
};

// Fails only if the program has not run. Else it gives the end that nfr should pass on.
Result<os::ProgramEnd> record_launch(const RecordRequest& request, const std::vector<std::string>& program,
                                     Console& console);

enum class RecordedBy : uint8_t {
  kThisRecorder,
  // The one that the process had. Only the file can tell the totals then.
  kItsRecorder
};
Result<RecordedBy> record_attach(const RecordRequest& request, ProcessId process, Console& console);
// For a scope that is more than one tree.
Status record_many(const RecordRequest& request, const ScopeRequest& scope, Console& console);

struct Delegation {
  enum class Outcome : uint8_t {
    // It has none, or one that records other processes too.
    kNoRecorder,
    kRefused,
    kFailed,
    kWritten
  };
  Outcome outcome;
  Error error;
};
// Through the recorder that the process has already.
Delegation record_through_recorder(const RecordRequest& request, ProcessId process, Console& console);

}  // namespace nfr::jfr
