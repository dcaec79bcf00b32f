#include "cli/input.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "cli/command.hpp"
#include "runtime/file.hpp"
#include "runtime/mapped_file.hpp"
#include "utilities/units.hpp"

namespace nfr::cli {
namespace {

using Input = std::unique_ptr<os::MappedFile>;

class StreamCopy final : public os::MappedFile {
 public:
  explicit StreamCopy(std::string content) : content_(std::move(content)) {}
  ByteSpan bytes() const override { return as_bytes(content_); }

 private:
  std::string content_;
};

Result<Input> read_stream(std::FILE* stream) {
  std::string content;
  std::string block(64 * kKilobyte, '\0');
  // Stops early on what is no recording, since it may never end.
  do {
    content.append(block, 0, std::fread(block.data(), 1, block.size(), stream));
    if (std::ferror(stream) != 0) return last_system_error();
  } while (std::feof(stream) == 0 && consumer::check_format(as_bytes(content)));
  return std::make_unique<StreamCopy>(std::move(content));
}

Result<Input> open_input(const std::string& path) {
  if (path == "-") return read_stream(stdin);
  std::error_code error;
  const std::filesystem::file_status status = std::filesystem::status(path, error);
  if (std::filesystem::is_directory(status)) return Error{"it is a directory. Name a .jfr file"};
  if (!std::filesystem::is_other(status)) return os::map_file(path);
  std::FILE* stream = os::open_stream(path.c_str(), "rb");
  if (stream == nullptr) return last_system_error();
  Result<Input> input = read_stream(stream);
  std::fclose(stream);
  return input;
}

std::string describe_damage(const std::string& name, const consumer::ReadOutcome& outcome) {
  constexpr size_t kMaxListed = 5;
  std::string text = outcome.chunks_read == 0
                         ? fmt::format("no chunk of {} can be read.", name)
                         : fmt::format("warning: part of {} is lost; the result covers its {}.", name,
                                       count_of(outcome.chunks_read, "sound chunk"));
  for (size_t i = 0; i < outcome.damage.size(); i++) {
    if (i == kMaxListed)
      return text + fmt::format("\nAnd {}.", count_of(outcome.damage.size() - i, "more place"));
    const consumer::Damage& damage = outcome.damage[i];
    text += fmt::format("\nLost {} at offset {}: {}.", count_of(damage.size, "byte"), damage.offset,
                        damage.cause);
  }
  return text;
}

}  // namespace

int process_recording(const std::string& path, const consumer::ChunkVisitor& visit,
                      const std::function<int()>& finish) {
  const std::string name = path == "-" ? "standard input" : path;
  const auto refuse = [&](const Error& error) {
    return fail(fmt::format("cannot read {}: {}.", name, error.message));
  };
  const Result<Input> input = open_input(path);
  if (!input) return refuse(input.error());

  constexpr uint64_t kReleaseEvery = 4 * kMegabyte;
  uint64_t resident = 0;
  const auto outcome = consumer::read_recording((*input)->bytes(), [&](const consumer::Chunk& chunk) {
    Status used = visit(chunk);
    resident += chunk.header().size;
    if (resident >= kReleaseEvery) {
      (*input)->release_memory();
      resident = 0;
    }
    return used;
  });
  if (!outcome) return refuse(outcome.error());

  const int status = outcome->chunks_read > 0 ? finish() : kDone;
  if (outcome->damage.empty()) return status;
  // Last, so that a long result does not push it off the screen.
  note(describe_damage(name, *outcome));
  return status == kDone ? kDamagedInput : status;
}

}  // namespace nfr::cli
