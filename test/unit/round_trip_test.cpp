// What the recorder writes is what the reader gives, whole or damaged. Each round is a function of its seed.

#include <gmock/gmock.h>

#include <set>

#include "analysis/well_known.hpp"
#include "jfr/consumer/joiner.hpp"
#include "jfr/consumer/recording.hpp"
#include "jfr/recorder/chunk_writer.hpp"
#include "support/damage.hpp"
#include "support/fake_recorder.hpp"

namespace nfr::test {
namespace {

using consumer::Datum;
// One line an event, with all of its values.
using Lines = std::vector<std::string>;

struct Written {
  std::string file;
  Lines lines;
  // At each flush: the size of the file, and how many events it had.
  std::vector<std::pair<size_t, size_t>> flushes;

  explicit Written(Random& random) {
    StringStore store;
    const jfr::Settings settings;
    jfr::ChunkWriter writer(store, settings);
    Nanos now = writer.chunk_start();
    for (uint64_t chunks = 1 + random.below(3); chunks > 0; chunks--) {
      writer.begin_chunk(now += kMillisecond);
      for (uint64_t left = 1 + random.below(3); left > 0; left--) {
        for (uint64_t events = random.below(40); events > 0; events--)
          write_event(writer, now += static_cast<Nanos>(random.below(kSecond)), random);
        EXPECT_TRUE(writer.flush(now));
        flushes.emplace_back(store.file.size(), lines.size());
      }
      EXPECT_TRUE(writer.end_chunk());
    }
    file = std::move(store.file);
  }

  void write_event(jfr::ChunkWriter& writer, Nanos now, Random& random) {
    std::string line = std::to_string(writer.since_epoch(now));
    if (random.one_in(4)) {
      std::string text(random.below(300), '\0');
      for (char& letter : text) letter = static_cast<char>(random.next());
      const auto amount = static_cast<int64_t>(random.awkward());
      writer.write(now, jfr::events::DataLoss{.amount = amount, .reason = text});
      lines.push_back(line + ' ' + std::to_string(amount) + ' ' + text);
      return;
    }
    jfr::Constants& constants = writer.constants();
    const std::string thread = "t" + std::to_string(random.below(5));
    line += ' ' + thread;
    std::string frames;
    const uint64_t depth = random.below(6);
    for (uint64_t i = 0; i < depth; i++) {
      const std::string name = "f" + std::to_string(random.below(50));
      const auto number = static_cast<int>(random.awkward());
      jfr::Constants::put_frame(frames, constants.method({"app"}, name, {}), number, 0, jfr::FrameType::kCpp);
      line += " app." + name + "():" + std::to_string(number);
    }
    writer.write(now, jfr::events::ExecutionSample{
                          .sampled_thread = constants.thread(thread, 7, constants.process("p", 7), 7),
                          .stack_trace = constants.stack(false, depth, frames),
                          .state = constants.runnable_at(0)});
    lines.push_back(line);
  }
};

std::string line_of(const Datum& event) {
  std::string line = std::to_string(event["startTime"].time().in_nanos());
  if (event.type()->name == "jdk.DataLoss")
    return line + ' ' + std::to_string(event["amount"].integer()) + ' ' + event["reason"].text();
  line += ' ' + analysis::thread_name(event["sampledThread"]);
  Datum::Cursor frames = event["stackTrace"]["frames"].parts();
  for (Datum frame; frames.next(frame);)
    line += ' ' + analysis::method_signature(frame["method"]) + ':' +
            std::to_string(frame["lineNumber"].integer());
  return line;
}

struct ReadBack {
  Lines lines;
  std::string joined;
  bool is_damaged = true;

  explicit ReadBack(const std::string& file) {
    consumer::Joiner joiner;
    const auto outcome =
        consumer::read_recording(as_bytes(file), consumer::in_order([&](const consumer::Chunk& chunk) {
                                   chunk.for_each_event([&](const consumer::Type& type, ByteSpan body) {
                                     lines.push_back(line_of({chunk, type, body}));
                                   });
                                   joined += joiner.add(chunk);
                                   return Status();
                                 }));
    is_damaged = !outcome || !outcome->damage.empty();
  }
};

TEST(RoundTrip, EveryValueComesBackAlsoAfterJoining) {
  for (uint64_t seed = 0; seed < 20; seed++) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Written first(random);
    const Written second(random);
    Lines both = first.lines;
    both.insert(both.end(), second.lines.begin(), second.lines.end());
    const ReadBack read(first.file + second.file);
    ASSERT_FALSE(read.is_damaged);
    ASSERT_EQ(read.lines, both);
    ASSERT_TRUE(read.joined.starts_with(first.file));
    ASSERT_EQ(ReadBack(read.joined).lines, both);
  }
}

// Some readers keep stacks by their keys from one chunk to the next.
TEST(RoundTrip, AfterJoiningAKeyStandsForOneStack) {
  const auto keys_with_several_stacks = [](const std::string& file) {
    std::map<uint64_t, std::set<std::string>> stacks;
    EXPECT_TRUE(consumer::read_recording(
        as_bytes(file), consumer::in_order([&](const consumer::Chunk& chunk) {
          chunk.for_each_event([&](const consumer::Type& type, ByteSpan body) {
            const Datum event(chunk, type, body);
            const std::string line = line_of(event);
            if (const auto key = event["stackTrace"].key())
              stacks[*key].insert(line.substr(std::min(line.find(" app."), line.size())));
          });
          return Status();
        })));
    return std::ranges::count_if(stacks, [](const auto& entry) { return entry.second.size() > 1; });
  };
  Random random(1);
  std::string file;
  for (int run = 0; run < 3; run++) file += Written(random).file;
  EXPECT_GT(keys_with_several_stacks(file), 0);
  EXPECT_EQ(keys_with_several_stacks(ReadBack(file).joined), 0);
}

TEST(RoundTrip, ACutKeepsAllThatWasFlushedAndInventsNothing) {
  for (uint64_t seed = 0; seed < 100; seed++) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Written written(random);
    const size_t cut = written.file.size() - 1 - random.below(written.file.size() / 2);
    const ReadBack read(written.file.substr(0, cut));
    size_t flushed = 0;
    for (const auto& [size, events] : written.flushes) flushed = size <= cut ? events : flushed;
    ASSERT_TRUE(read.is_damaged || read.lines.size() == flushed);
    ASSERT_GE(read.lines.size(), flushed);
    ASSERT_TRUE(std::equal(read.lines.begin(), read.lines.begin() + flushed, written.lines.begin()));
    ASSERT_THAT(read.lines, testing::IsSubsetOf(written.lines));
    const ReadBack mended(read.joined);
    ASSERT_EQ(mended.lines, read.lines);
    ASSERT_TRUE(read.joined.empty() || !mended.is_damaged);
  }
}

TEST(RoundTrip, AHoleIsReportedAndSpoilsOnlyTheEventsAtItsEdges) {
  size_t kept = 0;
  size_t all = 0;
  for (uint64_t seed = 0; seed < 100; seed++) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Written written(random);
    std::string file = written.file;
    constexpr size_t kLongerThanAnEvent = 512;
    file.replace(random.below(file.size() - kLongerThanAnEvent), kLongerThanAnEvent, kLongerThanAnEvent,
                 '\0');
    const ReadBack read(file);
    ASSERT_TRUE(read.is_damaged || read.lines == written.lines);
    const auto is_true = [&](const std::string& line) { return std::ranges::count(written.lines, line) > 0; };
    const auto sound = static_cast<size_t>(std::ranges::count_if(read.lines, is_true));
    ASSERT_LE(read.lines.size() - sound, 1U);
    kept += sound;
    all += written.lines.size();
  }
  EXPECT_GT(kept, all / 2);
}

}  // namespace
}  // namespace nfr::test
