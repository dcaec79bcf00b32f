#include <fmt/format.h>

#include <filesystem>

#include "cli/command.hpp"
#include "cli/input.hpp"
#include "jfr/consumer/joiner.hpp"
#include "runtime/file.hpp"
#include "utilities/units.hpp"

namespace nfr::cli {
namespace {

std::optional<Nanos> start_of_recording(const std::string& path) {
  std::error_code ignored;
  Result<File> file = std::filesystem::is_regular_file(path, ignored) ? File::open_to_read(path) : Error{};
  const std::string head = file ? file->read(ChunkHeader::kSize).value_or("") : "";
  if (head.size() < ChunkHeader::kSize || !head.starts_with(ChunkHeader::kMagic)) return std::nullopt;
  return ChunkHeader::decode(as_bytes(head)).start_since_epoch;
}

// `nfr assemble *.jfr` on two files looks like mending the first into the second.
Status keep_other_recording(const std::string& target, const std::string& input) {
  const std::optional<Nanos> old = start_of_recording(target);
  if (!old || start_of_recording(input).value_or(*old) == *old) return {};
  std::string copy = target + ".old";
  for (int number = 2; is_taken(copy); number++) copy = fmt::format("{}.old{}", target, number);
  if (std::error_code error; !std::filesystem::copy_file(target, copy, error))
    return Error{fmt::format("{} holds another recording, which cannot be kept as {}: {}", target, copy,
                             error.message())};
  note(fmt::format("{} held another recording, which is now {}. The last argument is the output.", target,
                   copy));
  return {};
}

class AssembleCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.positionals("FILES", paths_, "Repositories or recordings, and then the recording to write", true);
    options.usage("INPUT... OUTPUT");
    options.footer(
        "Joins what a killed recorder left, or the recordings of several processes, and mends a damaged "
        "file.\n"
        "The inputs are left as they are.");
  }

  int run() override {
    if (paths_.size() < 2) return wrong_usage("give a repository or recordings, and then the file to write.");
    const std::string target = std::move(paths_.back());
    paths_.pop_back();
    if (const Status usable = check_output(target, paths_); !usable)
      return wrong_usage(usable.error().message);
    // With `nfr assemble *.jfr`, the last of them would be lost.
    if (paths_.size() > 1 && is_taken(target))
      return wrong_usage(
          fmt::format("the output {} exists. To join several inputs, name a new file.", target));

    if (const Status kept = keep_other_recording(target, paths_[0]); !kept) return fail(kept.error().message);

    Output output(target);
    consumer::Joiner joiner;
    uint64_t chunks = 0;
    const auto add = [&](const consumer::Chunk& chunk) {
      output.write(joiner.add(chunk));
      chunks++;
      return Status();
    };
    const auto finish = [&] {
      const int status = output.finish();
      if (status == kDone)
        note(fmt::format("wrote {}: {}, {}", target, count_of(chunks, "chunk"), format_size(output.size())));
      return status;
    };
    return process_recordings(paths_, consumer::in_order(add), finish, &output);
  }

 private:
  std::vector<std::string> paths_;
};

}  // namespace

std::unique_ptr<Command> make_assemble_command() { return std::make_unique<AssembleCommand>(); }

}  // namespace nfr::cli
