#pragma once

#include "jfr/consumer/chunk.hpp"
#include "jfr/recorder/constants.hpp"
#include "jfr/symbolize/module_ledger.hpp"

namespace nfr::jfr {

// Writes a recording again with the names, inlined frames, files and lines that debug files give. Stacks and
// functions get new keys, and all else stays as it was.
class RecordingRenamer {
 public:
  explicit RecordingRenamer(DebugPlaces places) : modules_(std::move(places)) {}

  // The next chunk of the file. One that another tool wrote stays as it is. It lasts until the next call.
  std::string_view add(const consumer::Chunk& chunk);

  const ModuleLedger& modules() const { return modules_; }
  uint64_t samples() const { return samples_; }
  bool has_own_chunk() const { return has_own_chunk_; }

 private:
  ModuleLedger modules_;
  // One for all chunks, since a key must never change its meaning.
  Constants constants_;
  std::string chunk_;
  uint64_t samples_ = 0;
  bool has_own_chunk_ = false;
};

// What has been named and from which files, and then what is still unnamed, by how many samples, and why.
std::string describe_renaming(const RecordingRenamer& renamer);

}  // namespace nfr::jfr
