#pragma once

#include <functional>

#include "jfr/consumer/chunk.hpp"

namespace nfr::consumer {

// A stretch of a file that could not be used.
struct Damage {
  uint64_t offset = 0;
  uint64_t size = 0;
  std::string cause;
};

struct ReadOutcome {
  uint64_t chunks_read = 0;
  // In the order of the file. Neighbouring stretches are joined, under the cause of the first.
  std::vector<Damage> damage;
};

// An error, worded like "its metadata is malformed", marks the chunk as damaged. The visitor must then have
// kept nothing of it.
using ChunkVisitor = std::function<Status(const Chunk&)>;

// Fails, saying what the file is instead, unless `start` is how a recording in a known format starts.
Status check_format(ByteSpan start);

// Visits each sound chunk in order, also those that follow damage. Fails only as check_format does.
Result<ReadOutcome> read_recording(ByteSpan file, const ChunkVisitor& visit);

}  // namespace nfr::consumer
