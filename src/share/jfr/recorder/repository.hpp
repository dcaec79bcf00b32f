#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "jfr/recorder/chunk_store.hpp"
#include "runtime/file.hpp"
#include "runtime/host/held_path.hpp"

namespace nfr::jfr {

// A file or directory of a repository.
struct RepositoryPath {
  // For messages.
  std::string name;
  os::HeldPath held;

  bool empty() const { return name.empty(); }
  const std::string& route() const { return held.route; }
};

// A finished chunk, in a file or in memory. The file goes when the last recording lets go of it.
class StoredChunk {
 public:
  StoredChunk(const ChunkHeader& header, RepositoryPath path, std::string bytes, const bool& keep_file)
      : header_(header), path_(std::move(path)), bytes_(std::move(bytes)), keep_file_(keep_file) {}
  StoredChunk(const StoredChunk&) = delete;
  ~StoredChunk();

  uint64_t size() const { return header_.size; }
  bool on_disk() const { return !path_.empty(); }
  // Since the epoch.
  Nanos start() const { return header_.start_since_epoch; }
  Nanos end() const { return start() + header_.duration; }

  bool is_deleted() const;
  const ChunkHeader& header() const { return header_; }
  Result<std::string> read() const;
  // All that follows the header, in pieces, so that a dump needs next to no memory.
  Status read_records(const std::function<void(std::string_view)>& take) const;
  // Of the whole chunk. Fewer than `most` bytes only at its end.
  Result<std::string> read_at(uint64_t offset, size_t most) const;

 private:
  ChunkHeader header_;
  RepositoryPath path_;
  std::string bytes_;
  const bool& keep_file_;
};

// Oldest first.
using Chunks = std::deque<std::shared_ptr<const StoredChunk>>;

// Keeps chunks in a private directory, a file each, or in memory. It must outlive them.
class Repository : public ChunkStore {
 public:
  // `make_room` lets go of an old chunk on disk, or returns false if there is none.
  Repository(std::function<void(std::shared_ptr<const StoredChunk>)> on_chunk,
             std::function<bool()> make_room)
      : on_chunk_(std::move(on_chunk)), make_room_(std::move(make_room)) {}
  Repository(const Repository&) = delete;
  ~Repository() override;

  // Makes the directory for the chunks to come, as `parent`/`name`.
  Status open(const std::string& parent, const std::string& name);
  // Empty until it has been opened.
  const std::string& directory() const { return directory_.name; }
  // Removes it again. It must hold no chunk.
  void abandon();
  // From the next chunk on.
  void use_disk(bool on_disk) { use_disk_ = on_disk; }
  // Leaves the files that exist now, and the directory.
  void preserve() { preserved_ = true; }

  Status append(const ChunkHeader& header, std::string_view records) override;
  Status close_chunk() override;

 private:
  Status append_to_file(const ChunkHeader& header, std::string_view records);
  Status create_file(const ChunkHeader& header);
  Status restore_file();
  bool move_to_memory();

  std::function<void(std::shared_ptr<const StoredChunk>)> on_chunk_;
  std::function<bool()> make_room_;
  RepositoryPath directory_;
  // For the files in it.
  os::HeldPath inside_;
  std::vector<RepositoryPath> earlier_directories_;
  RepositoryPath superseded_file_;
  bool use_disk_ = true;
  bool preserved_ = false;
  uint64_t files_created_ = 0;

  // The open chunk, as far as it is stored.
  ChunkHeader header_;
  std::optional<File> file_;
  RepositoryPath path_;
  std::string bytes_;
};

}  // namespace nfr::jfr
