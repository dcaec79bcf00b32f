#include "cli/input_files.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "runtime/file.hpp"
#include "runtime/host/file_stream.hpp"
#include "utilities/chunk_header.hpp"

namespace nfr::cli {
namespace {

using std::filesystem::path;

class StreamSource final : public consumer::Source {
 public:
  StreamSource(std::FILE* stream, bool is_bounded) : stream_(stream), is_bounded_(is_bounded) {}
  StreamSource(const StreamSource&) = delete;
  ~StreamSource() override {
    if (stream_ != stdin) std::fclose(stream_);
  }

  Result<size_t> read(std::span<uint8_t> buffer) override {
    const size_t size = std::fread(buffer.data(), 1, buffer.size(), stream_);
    if (size == 0 && std::ferror(stream_) != 0) return last_system_error();
    return size;
  }
  bool is_bounded() const override { return is_bounded_; }

 private:
  std::FILE* stream_;
  bool is_bounded_;
};

Result<std::vector<path>> entries_of(const path& directory) {
  std::vector<path> entries;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(directory, error), end; !error && entry != end;
       entry.increment(error))
    entries.push_back(entry->path());
  if (error) return Error{error.message()};
  std::sort(entries.begin(), entries.end());
  return entries;
}

std::vector<std::string> chunk_files(const path& directory) {
  std::vector<std::string> files;
  for (const path& entry : entries_of(directory).value_or({})) {
    std::error_code ignored;
    std::string name = entry.string();
    if ((name.ends_with(".jfr") || name.ends_with(".jfr.gz")) && is_regular_file(entry, ignored))
      files.push_back(std::move(name));
  }
  return files;
}

Result<std::vector<std::string>> find_repository(const path& directory) {
  const Result<std::vector<path>> entries = entries_of(directory);
  if (!entries) return entries.error();
  // A repository is named after a time and a process: 2026_12_25_07_21_28_4312.
  std::vector<path> inner;
  for (const path& entry : *entries) {
    const bool is_named_so = entry.filename().string().find_first_not_of("0123456789_") == std::string::npos;
    if (is_named_so && !chunk_files(entry).empty()) inner.push_back(entry);
  }
  if (inner.size() > 1) {
    std::string names;
    for (const path& repository : inner) names += "\n  " + repository.string();
    return Error{"it holds the repositories of several runs. Name one or more of them:" + names};
  }
  std::vector<std::string> files = chunk_files(inner.empty() ? directory : inner.front());
  if (files.empty()) return Error{"it is a directory that holds no chunks (.jfr files)."};
  return files;
}

Result<std::vector<std::string>> list_directory(const path& directory) {
  Result<std::vector<std::string>> files = find_repository(directory);
  if (!files) return files;
  std::vector<std::pair<Nanos, std::string>> dated;
  for (std::string& name : *files) {
    Result<File> file = File::open_to_read(name);
    const Result<std::string> head = file ? file->read(ChunkHeader::kSize) : file.error();
    // The header is written last, so this chunk's first flush has not ended.
    if (head && head->find_first_not_of('\0') == std::string::npos) continue;
    const bool is_dated =
        head && head->size() == ChunkHeader::kSize && head->starts_with(ChunkHeader::kMagic);
    dated.emplace_back(is_dated ? ChunkHeader::decode(as_bytes(*head)).start_since_epoch : kForever,
                       std::move(name));
  }
  if (dated.empty()) return Error{"nothing has been flushed to its chunks."};
  std::sort(dated.begin(), dated.end());
  files->clear();
  for (auto& [start, name] : dated) files->push_back(std::move(name));
  return files;
}

}  // namespace

Result<std::vector<std::string>> list_inputs(const std::vector<std::string>& paths) {
  std::vector<std::string> files;
  for (const std::string& name : paths) {
    if (std::error_code ignored; name == "-" || !std::filesystem::is_directory(name, ignored)) {
      files.push_back(name);
      continue;
    }
    const Result<std::vector<std::string>> listed = list_directory(name);
    if (!listed) return Error{fmt::format("cannot read {}: {}", name, listed.error().message)};
    files.insert(files.end(), listed->begin(), listed->end());
  }
  return files;
}

Result<std::unique_ptr<consumer::Source>> open_input(const std::string& name) {
  std::FILE* stream = name == "-" ? stdin : os::open_stream(name.c_str(), "rb");
  if (stream == nullptr) return last_system_error();
  return std::make_unique<StreamSource>(stream, size_of_input(name) > 0);
}

std::string name_of_input(const std::string& name) { return name == "-" ? "standard input" : name; }

std::string stem_of(std::string_view name) {
  for (const std::string_view ending : {"/", ".gz", ".jfr"}) {
    if (name.ends_with(ending)) name.remove_suffix(ending.size());
  }
  return std::string(name);
}

uint64_t size_of_input(const std::string& name) {
  std::error_code error;
  const uintmax_t size = name == "-" ? 0 : std::filesystem::file_size(name, error);
  return error ? 0 : size;
}

}  // namespace nfr::cli
