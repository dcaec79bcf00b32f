#pragma once

#include "analysis/measure.hpp"
#include "jfr/consumer/chunk.hpp"
#include "utilities/placement.hpp"

namespace nfr::report {

// All that one chunk has of every measure, added up and put into the terms that profile servers share. Its
// texts are valid UTF-8, and within those servers' limits.
struct Window {
  // Pyroscope would cut a deeper stack at its leaf, and so move self time.
  static constexpr size_t kMaxFrames = 1000;
  static constexpr size_t kMaxText = 1024;

  struct Mapping {
    std::string file;
    std::string build_id;
  };

  struct Function {
    std::string name;
    std::string file;
  };

  // An inlined call has one of its own.
  struct Location {
    uint32_t mapping = 0;
    uint32_t function = 0;
    uint32_t line = 0;
  };

  struct Thread {
    std::string name;
    int64_t id = 0;
  };

  struct Row {
    // In `frames`, leaf first.
    size_t start = 0;
    size_t size = 0;
    // Without a name or an id unless threads are kept apart.
    uint32_t thread = 0;
    // Samples, blocks or events.
    int64_t count = 0;
    // Nanoseconds, bytes, or what a counter counts.
    int64_t amount = 0;
  };

  // One measure of the processes that share a program and a place.
  struct Series {
    analysis::Measure measure = analysis::Measure::kCpu;
    std::string program;
    Placement placement;
    // 0 unless threads are kept apart.
    int64_t process_id = 0;
    // What one sample stands for; 0 for the other measures.
    Nanos interval = 0;
    std::vector<Row> rows;
  };

  std::span<const uint32_t> locations_of(const Row& row) const {
    return std::span(frames).subspan(row.start, row.size);
  }

  // Since the epoch.
  Nanos start = 0;
  Nanos duration = 0;
  // What the recording lacks in this time, in words.
  std::string losses;
  std::vector<Mapping> mappings;
  std::vector<Function> functions;
  std::vector<Location> locations;
  std::vector<Thread> threads{1};
  std::vector<uint32_t> frames;
  std::vector<Series> series;
};

// Of the bytes of one chunk.
Result<Window> read_window(ByteSpan chunk, bool keeps_threads_apart);

// As a Window has its texts.
std::string text_for_server(std::string_view text);

}  // namespace nfr::report
