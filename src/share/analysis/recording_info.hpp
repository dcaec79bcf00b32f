#pragma once

#include "analysis/filter.hpp"
#include "jfr/consumer/recording.hpp"

namespace nfr::analysis {

// What a recording says besides its samples. What it does not say is empty or 0. Times are since the epoch.
struct RecordingInfo {
  struct Reading {
    Nanos time = 0;
    double value = 0;
  };

  struct Library {
    std::string path;
    std::string build_id;
    uint64_t start = 0;
    uint64_t end = 0;
    Nanos first_seen = 0;
    // What the loader has added to the file's addresses.
    uint64_t bias = 0;
    // Where its code is mapped, and from where in the file. 0 in files of the first release.
    uint64_t code_address = 0;
    uint64_t code_offset = 0;
  };

  struct Crash {
    Nanos time = 0;
    std::string signal;
    uint64_t address = 0;
    ThreadIdentity thread;
    struct Frame {
      Function function;
      FrameDetail detail;
      std::string file;
      // An interpreter's own.
      bool is_hidden = false;
    };
    // Leaf first.
    std::vector<Frame> frames;
  };

  struct Life {
    ThreadIdentity thread;
    Nanos start = INT64_MIN;
    Nanos end = INT64_MAX;
  };

  // The running counts of a container.
  struct Throttling {
    Nanos time = 0;
    int64_t periods = 0;
    int64_t throttled_periods = 0;
    Nanos throttled = 0;
  };

  static constexpr Nanos kMaxStartup = 10 * kMinute;

  // As a consumer::ChunkVisitor.
  Result<consumer::Merge> read(const consumer::Chunk& chunk);

  // Frames name a module without a directory, or by its SONAME. Null if there is none, and if several builds
  // have the name and no id is given.
  const Library* find_library(std::string_view module, std::string_view build_id) const;

  // Whether the recording begins with the program, as far as it tells.
  bool holds_start() const;

  // Times in filters count from here.
  Nanos origin = 0;
  Nanos start = INT64_MAX;
  Nanos end = INT64_MIN;
  std::string command;
  int64_t process_id = 0;
  // Of a JVM, or else of nfr's recorder.
  std::optional<Nanos> program_start;
  bool is_own = false;
  std::string recorder;
  std::string system;
  std::string processor;
  int64_t processors = 0;
  int64_t memory = 0;
  // In processors.
  double cpu_limit = 0;
  int64_t memory_limit = 0;
  std::string shutdown_reason;
  // By a signal.
  bool was_killed = false;
  std::string dump_reason;
  // The first few.
  std::vector<Crash> crashes;
  uint64_t crash_count = 0;
  // Shares of the machine.
  std::vector<Reading> program_load;
  std::vector<Reading> machine_load;
  // In bytes.
  std::vector<Reading> resident;
  std::vector<Throttling> throttling;
  // Since the reading before.
  std::vector<Reading> minor_faults;
  std::vector<Reading> major_faults;
  // Of the first minutes: a thread's name, and its share of the machine since the reading before.
  std::vector<std::pair<std::string, Reading>> early_thread_loads;
  // By path and build id.
  std::map<std::pair<std::string, std::string>, Library> libraries;
  std::map<ThreadIdentity::Key, Life> lives;
  // By process id.
  std::map<int64_t, int64_t> parents;
};

}  // namespace nfr::analysis
