#pragma once

#include <list>

#include "jfr/recorder/recording.hpp"

namespace nfr::jfr {

// What -XX:FlightRecorderOptions and JFR.configure set.
struct RecorderConfiguration {
  // The directory in which the repository is made; empty for the temporary one.
  std::string repository;
  // Where dumps without a file name go; empty for the program's first working directory.
  std::string dump_path;
  bool preserve_repository = false;
  bool sample_threads = true;
  // The program is started with the hooks for heap, locks and I/O, even if no recording needs them yet.
  bool loads_hooks = false;
  size_t stack_depth = 1024;
  uint64_t max_chunk_size = 12 * kMegabyte;
  uint64_t memory_size = 10 * kMegabyte;
  // For the debug data of all modules together.
  uint64_t debug_memory = 96 * kMegabyte;
};

// What a running recorder can no longer change.
struct RecorderAbilities {
  SourceKind source = SourceKind::kAutomatic;
  bool samples_waits = true;
  bool has_standard_output = true;
  // Empty if the program has the hooks.
  std::string hook_obstacle;
};

Result<size_t> parse_stack_depth(std::string_view text);
Result<uint64_t> parse_chunk_size(std::string_view text);

// What the JFR.* commands act on. An operation that fails has changed nothing.
class RecordingControl {
 public:
  virtual ~RecordingControl() = default;

  virtual const std::list<Recording>& recordings() const = 0;
  virtual Result<const Recording*> start(RecordingOptions options) = 0;
  // It keeps its chunks until it is closed.
  virtual void stop(const Recording& recording) = 0;
  virtual void close(const Recording& recording) = 0;
  // All that one recording has up to this moment, or all of them if it is null.
  virtual Chunks snapshot(const Recording* recording, std::string_view reason) = 0;

  // A line for where it pushes to, and one for where it listens. Each ends in a newline.
  virtual std::string describe_outlets(const Recording& recording) const = 0;

  virtual RecorderAbilities abilities() const = 0;
  virtual const RecorderConfiguration& configuration() const = 0;
  virtual Status configure(RecorderConfiguration configuration) = 0;
  // Empty until something has been stored on disk.
  virtual const std::string& repository_directory() const = 0;

  // What relative paths start from.
  virtual const std::string& working_directory() const = 0;
  // Absolute, with %p and %t filled in. For a directory or an empty name, a new name is made up.
  virtual std::string resolve(const std::string& filename, const Recording* recording) const = 0;
  // On the recordings' clock.
  virtual Nanos now_since_epoch() const = 0;
};

}  // namespace nfr::jfr
