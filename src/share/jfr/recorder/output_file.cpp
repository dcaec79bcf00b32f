#include "jfr/recorder/output_file.hpp"

#include <filesystem>

#include "utilities/units.hpp"

namespace nfr::jfr {
namespace {

namespace fs = std::filesystem;

// The metadata and the first events.
constexpr uint64_t kMinRoom = 32 * kKilobyte;

// Leaves room for the suffix within a file name's 255 bytes.
constexpr size_t kMaxStemLength = 200;

// A link stays a link, and its target gets the recording.
fs::path follow_links(fs::path path) {
  std::error_code error;
  for (int hops = 0; hops < os::kMaxLinksFollowed && fs::is_symlink(path, error); hops++) {
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  return path;
}

// It ends in .jfr, or the JDK would refuse what a failed run leaves.
std::string unused_partial_path(fs::path path) {
  const std::string stem = path.stem().string().substr(0, kMaxStemLength);
  std::error_code ignored;
  for (int number = 1;; number++) {
    path.replace_filename(stem + ".partial" + (number > 1 ? std::to_string(number) : "") + ".jfr");
    if (!fs::exists(fs::symlink_status(path, ignored))) return path.string();
  }
}

}  // namespace

Result<std::unique_ptr<OutputFile>> OutputFile::create(const std::string& path, Target kind) {
  if (path.empty()) return Error{"the name is empty"};
  Result<os::HeldPath> held =
      os::hold_path(path, kind == Target::kAnything ? os::PathUse::kWriteThroughLinks : os::PathUse::kWrite);
  if (!held) return held.error();
  std::error_code error;
  const fs::file_status status =
      held->may_follow ? fs::status(held->route, error) : fs::symlink_status(held->route, error);
  if (fs::is_symlink(status)) return Error{"it is a symbolic link"};
  if (fs::is_directory(status) || path.ends_with('/')) return Error{"it is a directory"};
  if (error && error != std::errc::no_such_file_or_directory) return Error{error.message()};
  const bool direct = fs::exists(status) && !fs::is_regular_file(status);
  if (direct && kind == Target::kRegularFile) return Error{"it is not a regular file"};
  if (held->may_follow && !direct) held->route = follow_links(held->route).string();
  const std::string target = held->route;
  // Renaming would get round a file's own protection.
  if (fs::is_regular_file(status)) {
    if (const Result<File> probe = File::open_to_update(target); !probe) return probe.error();
  }

  const std::string partial = direct ? "" : unused_partial_path(target);
  Result<File> file = direct ? File::open_to_write(target) : File::create_private(partial);
  if (!file) return file.error();
  std::unique_ptr<OutputFile> output(new OutputFile(std::move(*file), std::move(*held), partial));
  if (!direct)
    output->partial_name_ = follow_links(path).replace_filename(fs::path(partial).filename()).string();
  if (const Status room = output->file_.check_room(kMinRoom); !room) return room.error();
  return output;
}

OutputFile::~OutputFile() {
  std::error_code ignored;
  if (!partial_path_.empty() && size() == 0) fs::remove(partial_path_, ignored);
}

// The header goes last, so that it never claims bytes that are not there.
Status OutputFile::append(const ChunkHeader& header, std::string_view records) {
  if (partial_path_.empty()) {
    extend_chunk(held_back_, header, records);
    return {};
  }
  Status status = file_.write_at(chunk_start_ + header.size - records.size(), records);
  if (status) status = file_.write_at(chunk_start_, header.encode());
  if (status) {
    chunk_size_ = header.size;
  } else {
    static_cast<void>(file_.truncate(size()));
  }
  return status;
}

Status OutputFile::close_chunk() {
  chunk_start_ += std::exchange(chunk_size_, 0) + held_back_.size();
  return file_.write(std::exchange(held_back_, {}));
}

Status OutputFile::write_ahead(uint64_t offset, std::string_view records) {
  return file_.write_at(chunk_start_ + offset, records);
}

Status OutputFile::commit() {
  if (Status closed = file_.close(); !closed || partial_path_.empty()) return closed;
  std::error_code error;
  fs::rename(partial_path_, place_.route, error);
  return error ? Status(Error{error.message()}) : Status();
}

}  // namespace nfr::jfr
