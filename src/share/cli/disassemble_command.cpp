#include <fmt/format.h>

#include <filesystem>

#include "cli/filter_options.hpp"
#include "cli/input.hpp"
#include "cli/input_files.hpp"
#include "jfr/consumer/joiner.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::cli {
namespace {

// The parts of a recording. Their names depend on how many there are, so none is finished before the last.
class Parts {
 public:
  Parts(std::string stem, size_t max_chunks, uint64_t max_size)
      : stem_(std::move(stem)), max_chunks_(max_chunks), max_size_(max_size) {}

  void add(const consumer::Chunk& chunk) {
    if (outputs_.empty() || chunks_in_last_ == max_chunks_ ||
        outputs_.back()->size() + chunk.outline().bytes.size() > max_size_) {
      if (!outputs_.empty()) outputs_.back()->close();
      const std::string path = fmt::format("{}_part{}.jfr", stem_, outputs_.size());
      outputs_.push_back(std::make_unique<Output>(path));
      joiner_ = {};
      chunks_in_last_ = 0;
    }
    outputs_.back()->write(joiner_.add(chunk));
    chunks_in_last_++;
    chunks_++;
  }

  int finish() {
    const auto name_of = [this](size_t i) {
      return fmt::format("{}_{:0{}}.jfr", stem_, i, std::to_string(outputs_.size() - 1).size());
    };
    for (size_t i = 0; i < outputs_.size(); i++) {
      if (is_taken(name_of(i)))
        return fail(fmt::format("{} exists. Remove it, or name another --output.", name_of(i)));
    }
    std::string text =
        fmt::format("\nFile consists of {} chunks. The recording will be split into {} files\n\n", chunks_,
                    outputs_.size());
    for (size_t i = 0; i < outputs_.size(); i++) {
      if (const int status = outputs_[i]->finish_as(name_of(i)); status != kDone) return status;
      text += fmt::format("Writing {} ... {}\n", printable(name_of(i)), outputs_[i]->size());
    }
    return print_result(text);
  }

 private:
  const std::string stem_;
  const size_t max_chunks_;
  const uint64_t max_size_;
  std::vector<std::unique_ptr<Output>> outputs_;
  consumer::Joiner joiner_;
  size_t chunks_in_last_ = 0;
  size_t chunks_ = 0;
};

class DisassembleCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.positional("FILE", path_, "The recording to split");
    options.option("--output", "DIRECTORY", directory_,
                   "Where the parts go (default: the current directory)");
    options.option("--max-chunks", "N", max_chunks_,
                   "Chunks in a part (default 5, or any number with --max-size)");
    options.option("--max-size", "SIZE", max_size_, "Bytes in a part, such as 50m. A chunk is never split");
  }

  int run() override {
    const std::string chunks_text = !max_chunks_.empty() ? max_chunks_
                                    : max_size_.empty()  ? "5"
                                                         : "2000000000";
    const Result<size_t> chunks = parse_count("--max-chunks", chunks_text, 1, "a number of chunks");
    if (!chunks) return wrong_usage(chunks.error().message);
    const Result<uint64_t> size = max_size_.empty() ? UINT64_MAX : parse_size(max_size_);
    if (!size) return wrong_usage("--max-size: " + size.error().message);
    std::error_code error;
    const std::filesystem::path directory = std::filesystem::absolute(directory_, error).lexically_normal();
    if (!is_directory(directory, error))
      return fail(fmt::format("cannot write to {}: it is no directory.", directory_));

    const std::string name =
        path_ == "-" ? "recording" : std::filesystem::path(stem_of(path_)).filename().string();
    Parts parts((directory / name).string(), *chunks, *size);
    const auto add = [&](const consumer::Chunk& chunk) {
      parts.add(chunk);
      return Status();
    };
    return process_recordings({path_}, consumer::in_order(add), [&] { return parts.finish(); });
  }

 private:
  std::string path_;
  std::string directory_ = ".";
  std::string max_chunks_;
  std::string max_size_;
};

}  // namespace

std::unique_ptr<Command> make_disassemble_command() { return std::make_unique<DisassembleCommand>(); }

}  // namespace nfr::cli
