#include "cli/input.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <thread>

#include "cli/command.hpp"
#include "cli/input_files.hpp"
#include "cli/progress.hpp"
#include "jfr/consumer/splitter.hpp"
#include "report/totals.hpp"
#include "runtime/host/memory_hints.hpp"
#include "utilities/units.hpp"

namespace nfr::cli {
namespace {

// Each holds a chunk, and more would wait for the part of the work that goes in order.
constexpr unsigned kMaxReadingThreads = 4;
constexpr const char* kLackOfMemory =
    "there is not enough memory for this recording. Filters, or `nfr disassemble`, make it smaller.";

class ProgressSource final : public consumer::Source {
 public:
  ProgressSource(consumer::Source& source, Progress& progress) : source_(source), progress_(progress) {}

  Result<size_t> read(std::span<uint8_t> buffer) override {
    Result<size_t> size = source_.read(buffer);
    progress_.advance(size.value_or(0));
    return size;
  }
  bool is_bounded() const override { return source_.is_bounded(); }

 private:
  consumer::Source& source_;
  Progress& progress_;
};

// Shows its first bytes, and read() gives them again. A failure is left for that to meet too.
class PeekedSource final : public consumer::Source {
 public:
  explicit PeekedSource(consumer::Source& source)
      : source_(source), head_(ByteSpan(storage_).first(source.read(storage_).value_or(0))) {}

  ByteSpan head() const { return head_; }

  Result<size_t> read(std::span<uint8_t> buffer) override {
    if (head_.empty()) return source_.read(buffer);
    Result<size_t> size = consumer::MemorySource(head_).read(buffer);
    head_ = head_.subspan(*size);
    return size;
  }
  bool is_bounded() const override { return source_.is_bounded(); }

 private:
  consumer::Source& source_;
  std::array<uint8_t, ChunkHeader::kSize> storage_{};
  ByteSpan head_;
};

bool is_stream(const std::string& file) {
  std::error_code ignored;
  return file == "-" || std::filesystem::is_other(file, ignored);
}

struct Reading {
  const consumer::ChunkVisitor& visit;
  const std::function<int()>& finish;
  const Output* streamed = nullptr;
  analysis::CallProfile* for_page = nullptr;
  TextInput* text = nullptr;
};

// Gives whether it was collapsed stacks.
Result<bool> read_stacks_or_chunks(const std::string& name, consumer::Source& source, const Reading& reading,
                                   consumer::RecordingReader& reader, bool is_only_input,
                                   bool may_be_packed = true) {
  PeekedSource peeked(source);
  if (reading.text != nullptr && may_be_packed && as_text(peeked.head()).starts_with("\x1f\x8b")) {
    const Result<std::unique_ptr<consumer::Source>> content = consumer::decompress({}, peeked);
    return content ? read_stacks_or_chunks(name, **content, reading, reader, is_only_input, false)
                   : content.error();
  }
  if (reading.text == nullptr || !analysis::looks_like_text(peeked.head())) {
    const Status read = reader.read(name, peeked);
    return read ? Result<bool>(false) : read.error();
  }
  if (!is_only_input)
    return Error{"it is text. Collapsed stacks must be the only input; `cat` joins several"};
  const Result<bool> has_two_counts =
      analysis::read_collapsed(peeked, *reading.for_page, reading.text->wanted);
  reading.text->has_two_counts = has_two_counts.value_or(false);
  return has_two_counts ? Result<bool>(true) : has_two_counts.error();
}

std::string describe_damage(const std::vector<std::string>& files, const consumer::ReadOutcome& outcome,
                            const std::vector<std::string>& refusals) {
  constexpr size_t kMaxListed = 5;
  const std::string name = files.size() == 1 ? name_of_input(files[0]) : "the recording";
  std::string text = outcome.chunks_read == 0
                         ? fmt::format("no chunk of {} can be read.", name)
                         : fmt::format("warning: part of {} is lost; the result covers the rest.", name);
  for (const std::string& refusal : refusals) text += "\nLeft out " + refusal;
  const size_t listed = std::min(outcome.damage.size(), kMaxListed);
  for (const consumer::InputDamage& damage : std::span(outcome.damage).first(listed)) {
    text += fmt::format("\n{} offset {}{}: {}.",
                        damage.size > 0 ? "Lost " + count_of(damage.size, "byte") + " at" : "At",
                        damage.offset, files.size() == 1 ? "" : " of " + damage.input, damage.cause);
  }
  const uint64_t unlisted = outcome.damage.size() - listed + outcome.more_damage;
  return unlisted == 0 ? text : text + fmt::format("\nAnd {}.", count_of(unlisted, "more place"));
}

void note_omissions(const consumer::ReadOutcome& outcome) {
  if (outcome.unflushed_bytes > 0) {
    note(fmt::format(
        "a chunk was still being written. It is read up to its last flush, without the {} after that.",
        count_of(outcome.unflushed_bytes, "byte")));
  }
  if (outcome.undeclared_events > 0) {
    note(fmt::format("warning: {} left out, of types that the recording does not describe.",
                     count_of(outcome.undeclared_events, "event")));
  }
}

int read_files(const std::vector<std::string>& paths, const std::vector<std::string>& files,
               const Reading& reading) {
  const Output* streamed = reading.streamed;
  size_t texts = 0;
  std::vector<std::string> refusals;
  consumer::ReadOutcome outcome;
  {
    uint64_t total = 0;
    for (const std::string& file : files) total += size_of_input(file);
    Progress progress(total, streamed == nullptr || !streamed->is_terminal());
    os::keep_freed_memory();
    consumer::RecordingReader reader(reading.visit,
                                     std::min(std::thread::hardware_concurrency(), kMaxReadingThreads),
                                     [streamed] { return streamed == nullptr || streamed->takes_more(); });
    for (const std::string& file : files) {
      const auto source = open_input(file);
      Status read = source ? Status() : source.error();
      if (source) {
        ProgressSource watched(**source, progress);
        const Result<bool> is_text =
            read_stacks_or_chunks(name_of_input(file), watched, reading, reader, files.size() == 1);
        texts += is_text.value_or(false) ? 1 : 0;
        if (!is_text) read = is_text.error();
      }
      if (read) continue;
      refusals.push_back(fmt::format("{}: {}.", name_of_input(file), read.error().message));
      // One file of a repository is a loss. One that the user named is a mistake.
      if (std::ranges::find(paths, file) != paths.end()) return fail("cannot read " + refusals.back());
    }
    outcome = reader.finish();
    outcome.chunks_read += texts;
  }
  if (outcome.has_run_out_of_memory) return fail(kLackOfMemory);
  if (refusals.size() == files.size()) return fail("cannot read " + refusals.front());

  const bool is_damaged = !outcome.damage.empty() || !refusals.empty();
  if (reading.for_page != nullptr) {
    reading.for_page->finish();
    reading.for_page->profile.losses.is_damaged = is_damaged;
  }
  const int status = outcome.chunks_read > 0 ? reading.finish() : kDone;
  // Last, so that a long result does not push them off the screen.
  note_omissions(outcome);
  if (!is_damaged && outcome.chunks_read > 0) return status;
  note(describe_damage(files, outcome, refusals));
  return status == kDone ? kDamagedInput : status;
}

int read_paths(const std::vector<std::string>& paths, const Reading& reading) {
  const Result<std::vector<std::string>> files = list_inputs(paths);
  if (!files) return fail(files.error().message);
  try {
    return read_files(paths, *files, reading);
  } catch (const std::bad_alloc&) {
    return fail(kLackOfMemory);
  }
}

}  // namespace

int process_recordings(const std::vector<std::string>& paths, const consumer::ChunkVisitor& visit,
                       const std::function<int()>& finish, const Output* streamed) {
  return read_paths(paths, {visit, finish, streamed});
}

int process_for_page(const std::vector<std::string>& paths, analysis::CallProfile& profile, TextInput* text,
                     const consumer::ChunkVisitor& visit, const std::function<int()>& finish) {
  return read_paths(paths, {visit, finish, nullptr, &profile, text});
}

void note_gaps(const analysis::Profile& profile) {
  if (profile.samples == 0) note(report::why_empty(profile));
  if (report::has_notable_losses(profile)) note(report::describe_losses(profile));
}

Status check_output(const std::string& output, const std::vector<std::string>& paths) {
  if (output.empty()) return Error{"the output needs a file name."};
  for (const std::string& file : list_inputs(paths).value_or({})) {
    if (std::error_code ignored; output != "-" && std::filesystem::equivalent(file, output, ignored))
      return Error{fmt::format("the output {} is the recording itself. Choose another name.", output)};
  }
  return {};
}

Result<uint64_t> read_ahead(const std::vector<std::string>& paths, const consumer::ChunkVisitor& visit) {
  consumer::RecordingReader reader(visit, std::min(std::thread::hardware_concurrency(), kMaxReadingThreads));
  for (const std::string& file : list_inputs(paths).value_or({})) {
    if (is_stream(file))
      return Error{fmt::format("{} cannot be read twice. Save it to a file", name_of_input(file))};
    if (const auto source = open_input(file)) static_cast<void>(reader.read(file, **source));
  }
  const consumer::ReadOutcome outcome = reader.finish();
  return outcome.has_run_out_of_memory ? Result<uint64_t>(Error{kLackOfMemory}) : outcome.chunks_read;
}

Result<Nanos> end_of_recordings(const std::vector<std::string>& paths) {
  Nanos end = 0;
  consumer::Buffer buffer;
  for (const std::string& file : list_inputs(paths).value_or({})) {
    if (is_stream(file))
      return Error{fmt::format("the end of {} is not known before it has been read", name_of_input(file))};
    // What cannot be read is reported when it is read in earnest.
    const auto source = open_input(file);
    if (!source) continue;
    consumer::Splitter splitter(**source);
    if (!splitter.start()) continue;
    while (const std::optional<consumer::Piece> piece = splitter.next(buffer))
      end = std::max(end, consumer::wrapping_add(piece->header.start_since_epoch, piece->header.duration));
  }
  return end;
}

}  // namespace nfr::cli
