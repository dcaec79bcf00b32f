#pragma once

#include <functional>
#include <map>

#include "jfr/consumer/chunk.hpp"

namespace nfr::consumer {

// Turns chunks into those of one file that every reader takes for what it is.
//
// The JDK carries constants from chunk to chunk by the id of their type, and reads all times by the first
// clock. So each later run gets that clock, and ids of its own for all types but events. Other readers carry
// stacks and names by their key alone, so its keys are moved beyond those of the earlier runs.
class Joiner {
 public:
  using EventTest = std::function<bool(const Type&, ByteSpan body)>;

  // The next chunk of the file, marked as finished. With `keep`, it has only those events, and only the
  // constants that they need.
  std::string add(const Chunk& chunk, const EventTest& keep = nullptr);

 private:
  friend class ChunkRewriter;

  uint64_t id_of(const Type& type);
  // What the current run's keys of that type are moved by.
  uint64_t shift_of(const Type& type) const;
  void note_keys(const Chunk& chunk);

  std::optional<uint64_t> first_run_;
  uint64_t run_ = 0;
  Clock clock_;
  uint64_t highest_id_ = ChunkHeader::kCheckpointRecord;
  std::map<std::string, uint64_t, std::less<>> event_ids_;
  // Of the current run: the new id of each old one, and the old id of each event's new one.
  KeyMap<uint64_t> ids_;
  KeyMap<uint64_t> taken_event_ids_;
  // By the name of the type: the highest key so far, and that before the current run.
  std::map<std::string, uint64_t, std::less<>> highest_keys_;
  std::map<std::string, uint64_t, std::less<>> shifts_;
};

}  // namespace nfr::consumer
