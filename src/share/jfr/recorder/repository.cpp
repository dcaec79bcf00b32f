#include "jfr/recorder/repository.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "runtime/host/file_stream.hpp"
#include "runtime/memory_reserve.hpp"
#include "utilities/calendar.hpp"
#include "utilities/units.hpp"

namespace nfr::jfr {
namespace {

namespace fs = std::filesystem;

// Only if it is an empty directory, or a file.
void remove_quietly(const RepositoryPath& path) {
  std::error_code ignored;
  if (!path.empty()) fs::remove(path.route(), ignored);
}

}  // namespace

StoredChunk::~StoredChunk() {
  if (!keep_file_) remove_quietly(path_);
}

bool StoredChunk::is_deleted() const {
  std::error_code ignored;
  return on_disk() && !fs::exists(path_.route(), ignored);
}

Result<std::string> StoredChunk::read() const {
  std::string bytes;
  bytes.reserve(size());
  bytes += header_.encode();
  const Status status = read_records([&](std::string_view piece) { bytes += piece; });
  if (!status) return status.error();
  return bytes;
}

Status StoredChunk::read_records(const std::function<void(std::string_view)>& take) const {
  constexpr uint64_t kPiece = 64 * kKilobyte;
  if (!on_disk()) {
    take(std::string_view(bytes_).substr(ChunkHeader::kSize));
    return {};
  }
  const auto failure = [&](const std::string& cause) { return Error{path_.name + ": " + cause}; };
  Result<File> file = File::open_to_read(path_.route());
  const Result<std::string> header = file ? file->read(ChunkHeader::kSize) : file.error();
  if (!header) return failure(header.error().message);
  if (*header != header_.encode()) return failure("it has been changed");
  for (uint64_t left = size() - ChunkHeader::kSize; left > 0;) {
    const Result<std::string> piece = file->read(static_cast<size_t>(std::min(left, kPiece)));
    if (!piece || piece->empty()) return failure(piece ? "it has been changed" : piece.error().message);
    take(*piece);
    left -= piece->size();
  }
  return {};
}

Result<std::string> StoredChunk::read_at(uint64_t offset, size_t most) const {
  const auto wanted = static_cast<size_t>(std::min<uint64_t>(most, size() - offset));
  if (!on_disk()) return bytes_.substr(static_cast<size_t>(offset), wanted);
  Result<File> file = File::open_to_read(path_.route());
  Result<std::string> piece = file ? file->read_at(offset, wanted) : file.error();
  if (piece && piece->size() == wanted) return piece;
  return Error{path_.name + ": " + (piece ? "it has been changed" : piece.error().message)};
}

Repository::~Repository() {
  if (preserved_) return;
  // A start that failed has left its chunk open.
  // Some systems delete a file, and so its directory, only once it is closed.
  if (std::exchange(file_, std::nullopt)) remove_quietly(path_);
  abandon();
  for (const RepositoryPath& directory : earlier_directories_) remove_quietly(directory);
}

Status Repository::open(const std::string& parent, const std::string& name) {
  const std::string path = (fs::path(parent) / name).string();
  const Result<os::HeldPath> place = os::hold_path(path, os::PathUse::kMakeDirectory);
  if (!place) return place.error();
  // The name can be guessed, and the parent may be open to all.
  std::string suffix;
  std::error_code ignored;
  for (int number = 2; fs::exists(fs::symlink_status(place->route + suffix, ignored)); number++)
    suffix = fmt::format("_{}", number);
  RepositoryPath directory{path + suffix, {place->route + suffix, false, place->handle}};
  if (!os::make_private_directory(directory.route().c_str())) return last_system_error();
  Result<os::HeldPath> inside = os::hold_own_directory(directory.route());
  if (!inside) return inside.error();
  if (!directory_.empty()) earlier_directories_.push_back(directory_);
  directory_ = std::move(directory);
  inside_ = std::move(*inside);
  return {};
}

void Repository::abandon() {
  remove_quietly(std::exchange(superseded_file_, {}));
  remove_quietly(std::exchange(directory_, {}));
  // Each holds the directory open, even if the file could not be made.
  inside_ = {};
  if (!file_) path_ = {};
}

// The number keeps the names in order within a second.
Status Repository::create_file(const ChunkHeader& header) {
  // A cleaner of temporary files may have taken the directory, and anyone may have made another.
  if (!os::is_private_directory(directory_.name.c_str())) {
    const RepositoryPath earlier = std::exchange(directory_, {});
    const fs::path lost = earlier.name;
    if (Status opened = open(lost.parent_path().string(), lost.filename().string()); !opened) {
      directory_ = earlier;
      return opened;
    }
  }
  const std::string name =
      fmt::format("/{}_{:06}.jfr", file_name_time(header.start_since_epoch), ++files_created_);
  path_ = {directory_.name + name, {inside_.route + name, false, inside_.handle}};
  Result<File> file = File::create_private(path_.route());
  if (!file) return file.error();
  file_ = std::move(*file);
  return {};
}

// The open chunk has lost its name, but can still be read.
Status Repository::restore_file() {
  const Result<std::string> bytes = file_->read_at(0, header_.size);
  if (!bytes) return bytes.error();
  if (bytes->size() != header_.size) return Error{"the open chunk has been changed"};
  std::optional<File> nameless = std::exchange(file_, std::nullopt);
  Status status = create_file(header_);
  if (status)
    status = file_->write_at(ChunkHeader::kSize, std::string_view(*bytes).substr(ChunkHeader::kSize));
  if (status) status = file_->write_at(0, header_.encode());
  if (!status) {
    if (file_) remove_quietly(path_);
    file_ = std::move(nameless);
  }
  return status;
}

// The header goes last, so that it never claims bytes that are not there.
Status Repository::append_to_file(const ChunkHeader& header, std::string_view records) {
  if (!file_) {
    if (Status created = create_file(header); !created) return created;
  } else if (std::error_code ignored; header_.size > 0 && !fs::exists(path_.route(), ignored)) {
    if (Status restored = restore_file(); !restored) return restored;
  }
  Status status = file_->write_at(header.size - records.size(), records);
  if (status) status = file_->write_at(0, header.encode());
  if (!status) static_cast<void>(file_->truncate(header_.size));
  return status;
}

bool Repository::move_to_memory() {
  if (!os::may_allocate(2 * header_.size)) return false;
  Result<std::string> bytes = file_ ? file_->read_at(0, header_.size) : std::string();
  if (!bytes || bytes->size() != header_.size) return false;
  bytes_ = std::move(*bytes);
  // Should the dump fail as well, the repository is preserved with what the file holds.
  if (file_) superseded_file_ = std::exchange(path_, {});
  file_.reset();
  use_disk_ = false;
  return true;
}

Status Repository::append(const ChunkHeader& header, std::string_view records) {
  if (header_.size == 0 ? !use_disk_ : !file_) {
    extend_chunk(bytes_, header, records);
  } else {
    Status status = append_to_file(header, records);
    // The last flush tells how the program ended, and the dump may be going to a disk with room.
    if (!status && (header.flags & ChunkHeader::kFinalChunk) != 0 && move_to_memory()) {
      return append(header, records);
    }
    while (!status && status.error().out_of_room && make_room_()) status = append_to_file(header, records);
    if (!status) return Error{fmt::format("{}: {}", directory_.name, status.error().message)};
  }
  header_ = header;
  return {};
}

Status Repository::close_chunk() {
  RepositoryPath path = file_ ? std::exchange(path_, {}) : RepositoryPath();
  file_.reset();
  if (header_.size == 0) {
    remove_quietly(path);
    return {};
  }
  bytes_.shrink_to_fit();
  on_chunk_(std::make_shared<StoredChunk>(std::exchange(header_, {}), std::move(path),
                                          std::exchange(bytes_, {}), preserved_));
  return {};
}

}  // namespace nfr::jfr
