#include "jfr/recorder/assembly.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "jfr/recorder/output_file.hpp"
#include "runtime/mapped_file.hpp"
#include "utilities/text.hpp"

namespace nfr::jfr {
namespace {

namespace fs = std::filesystem;

// A JVM was in the middle of rewriting the header.
constexpr uint8_t kTornHeader = 255;

Result<std::vector<fs::path>> entries_of(const fs::path& directory) {
  std::vector<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator entry(directory, error), end; !error && entry != end; entry.increment(error)) {
    entries.push_back(entry->path());
  }
  if (error) return Error{error.message()};
  std::ranges::sort(entries);
  return entries;
}

std::vector<fs::path> chunk_files(const fs::path& directory) {
  std::vector<fs::path> files = entries_of(directory).value_or({});
  std::erase_if(files, [](const fs::path& file) { return file.extension() != ".jfr"; });
  return files;
}

Result<fs::path> find_repository(const fs::path& directory) {
  const Result<std::vector<fs::path>> entries = entries_of(directory);
  if (!entries) return entries.error();
  // A repository is named after a time and a process: 2026_12_25_07_21_28_4312.
  std::vector<fs::path> inner;
  for (const fs::path& entry : *entries) {
    const bool is_named_so = entry.filename().string().find_first_not_of("0123456789_") == std::string::npos;
    if (is_named_so && !chunk_files(entry).empty()) inner.push_back(entry);
  }
  if (inner.size() == 1) return inner.front();
  if (inner.empty())
    return chunk_files(directory).empty() ? Result<fs::path>(Error{"it holds no chunks"}) : directory;
  std::string names;
  for (const fs::path& path : inner) names += "\n  " + printable(path.string());
  return Error{"it holds the repositories of several runs. Name one of them:" + names};
}

struct FoundChunk {
  Nanos start;
  size_t file;
  ByteSpan bytes;
};

// Bytes behind a chunk are a flush that was cut short, unless another chunk starts there.
Status find_chunks(ByteSpan rest, size_t file, std::vector<FoundChunk>& chunks) {
  // The header is written last, so the writer was killed in the chunk's first flush.
  if (std::ranges::all_of(rest.first(std::min(rest.size(), ChunkHeader::kSize)),
                          [](uint8_t byte) { return byte == 0; }))
    return {};
  if (!as_text(rest).starts_with(ChunkHeader::kMagic)) return Error{"it is not a JFR chunk"};
  while (as_text(rest).starts_with(ChunkHeader::kMagic)) {
    if (rest.size() < ChunkHeader::kSize) return Error{"it is cut short"};
    const ChunkHeader header = ChunkHeader::decode(rest);
    if (header.state != 0 && header.size <= ChunkHeader::kSize) return {};
    if (header.size > rest.size()) return Error{"it is cut short"};
    const auto is_inside = [&](uint64_t offset) {
      return offset >= ChunkHeader::kSize && offset < header.size;
    };
    if (header.state == kTornHeader || !is_inside(header.metadata) || !is_inside(header.last_checkpoint)) {
      return Error{"its header is damaged"};
    }
    chunks.push_back({header.start_since_epoch, file, rest.first(header.size)});
    rest = rest.subspan(header.size);
  }
  return {};
}

}  // namespace

Result<Assembly> assemble(const std::string& repository, const std::string& output) {
  const Result<fs::path> directory = find_repository(repository);
  if (!directory)
    return Error{fmt::format("cannot assemble {}: {}", printable(repository), directory.error().message)};
  Assembly assembly{directory->string()};
  std::vector<std::unique_ptr<os::MappedFile>> files;
  std::vector<FoundChunk> chunks;
  for (const fs::path& path : chunk_files(*directory)) {
    if (std::error_code ignored; fs::equivalent(path, output, ignored)) {
      return Error{
          fmt::format("cannot write {}: it would replace a file of the repository", printable(output))};
    }
    auto file = os::map_file(path.string());
    const Status found = file ? find_chunks((*file)->bytes(), files.size(), chunks) : file.error();
    if (!found) assembly.left_out.push_back({printable(path.string()) + ": " + found.error().message});
    if (file) files.push_back(std::move(*file));
  }
  if (chunks.empty()) {
    return Error{fmt::format(
        "cannot assemble {}: {}", printable(assembly.directory),
        assembly.left_out.empty() ? "nothing had been flushed" : assembly.left_out.front().message)};
  }
  std::ranges::stable_sort(chunks, {}, &FoundChunk::start);

  const auto target = OutputFile::create(output);
  Status written = target ? Status() : target.error();
  for (size_t i = 0; written && i < chunks.size(); i++) {
    written = (*target)->add_chunk(chunks[i].bytes);
    files[chunks[i].file]->release_memory();
  }
  if (written) written = (*target)->commit();
  if (!written) {
    if (target) (*target)->discard();
    return Error{fmt::format("cannot write {}: {}", printable(output), written.error().message)};
  }
  assembly.chunks = chunks.size();
  assembly.size = (*target)->size();
  return assembly;
}

}  // namespace nfr::jfr
