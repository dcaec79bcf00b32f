#pragma once

#include "jfr/consumer/chunk.hpp"

namespace nfr::consumer {

// Fills a chunk that is cut off or damaged. An event is kept if its fields fill its record exactly, and every
// constant that it needs is there.
class Salvage {
 public:
  explicit Salvage(Chunk& chunk);
  void run();

 private:
  void find_records();
  void drop_incomplete_events();
  bool read_record(size_t offset, Record& record);
  bool starts_records(size_t offset);
  size_t resume_after(size_t offset);
  void lose(size_t offset, size_t end);

  Chunk& chunk_;
  const ByteSpan bytes_;
  // The bytes that may still be examined. Each false record that a search tries can claim all the rest.
  int64_t budget_;
};

}  // namespace nfr::consumer
