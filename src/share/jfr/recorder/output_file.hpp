#pragma once

#include <memory>

#include "jfr/recorder/chunk_store.hpp"
#include "runtime/file.hpp"
#include "runtime/host/held_path.hpp"

namespace nfr::jfr {

// A recording that is written straight to its destination's directory, under another name until it is
// whole: a run that fails leaves an earlier recording as it was. A device or pipe is written to directly.
class OutputFile : public ChunkStore {
 public:
  // A recorder that serves a program must neither wait on a pipe nor follow a link that someone has planted.
  enum class Target { kAnything, kRegularFile };

  // Fails for whatever can be known now to make the recording fail later.
  static Result<std::unique_ptr<OutputFile>> create(const std::string& path, Target kind = Target::kAnything);
  OutputFile(const OutputFile&) = delete;
  // Removes the unfinished file if it holds nothing.
  ~OutputFile() override;

  Status append(const ChunkHeader& header, std::string_view records) override;
  Status close_chunk() override;

  // Into a regular file, at an offset in the open chunk. They count once a header that covers them is
  // appended.
  Status write_ahead(uint64_t offset, std::string_view records);
  Status drop_written_ahead() { return file_.truncate(size()); }
  // What has been written is not worth keeping.
  void discard() { chunk_start_ = chunk_size_ = 0; }

  // Gives the file its name.
  Status commit();
  // Until then; empty for a device or pipe.
  const std::string& partial_name() const { return partial_name_; }
  uint64_t size() const { return chunk_start_ + chunk_size_; }

 private:
  OutputFile(File file, os::HeldPath place, std::string partial_path)
      : file_(std::move(file)), place_(std::move(place)), partial_path_(std::move(partial_path)) {}

  File file_;
  os::HeldPath place_;
  std::string partial_path_;
  // The same, as the user can find it.
  std::string partial_name_;
  uint64_t chunk_start_ = 0;
  uint64_t chunk_size_ = 0;
  // The open chunk, where the header cannot be rewritten in place.
  std::string held_back_;
};

}  // namespace nfr::jfr
