// Hand-built chunks, read through to the profile that they hold.

#include <gmock/gmock.h>

#include <random>

#include "jfr/consumer/recording.hpp"
#include "report/export/collapsed.hpp"
#include "report/print/event_printer.hpp"
#include "report/print/summary.hpp"
#include "report/view/hot_methods.hpp"
#include "utilities/text.hpp"

namespace nfr::consumer {
namespace {

using testing::HasSubstr;

enum TypeId {
  kLong = 2,
  kBoolean,
  kString,
  kSymbol,
  kClass,
  kMethod,
  kFrameType,
  kFrame,
  kStack,
  kSample,
  kSetting,
  kLoss,
  kUnsampled
};
enum FrameType { kInlined = 2, kNative, kCpp, kKernel };

// Each line: id, name, then fields as name:type, with * after a pooled type and [ after an array's.
const std::string kJvmTypes = R"(2 long
3 boolean
4 java.lang.String
5 jdk.types.Symbol string:4
6 java.lang.Class name:5*
7 jdk.types.Method name:5* type:6*
8 jdk.types.FrameType description:4
9 jdk.types.StackFrame method:7* type:8*
10 jdk.types.StackTrace truncated:3 frames:9[
11 jdk.ExecutionSample startTime:2 stackTrace:10*
12 jdk.ActiveSetting id:2 name:4 value:4
13 jdk.DataLoss amount:2 samples:2 reason:4
)";
const std::string kOwnTypes = kJvmTypes + "14 nfr.UnsampledCPU cpuTime:2\n";

std::string numbers(std::initializer_list<uint64_t> values) {
  std::string bytes;
  for (const uint64_t value : values) put_varint(bytes, value);
  return bytes;
}

std::string text(std::string_view value) { return numbers({3, value.size()}).append(value); }

std::string record(uint64_t type, const std::string& body) {
  std::string bytes;
  append_record(bytes, type, body);
  return bytes;
}

std::string metadata(std::string_view types) {
  std::string strings;
  uint64_t count = 0;
  const auto element = [&](std::vector<std::string_view> name_and_attributes, size_t children) {
    std::string bytes;
    for (size_t i = 0; i < name_and_attributes.size(); i++) {
      strings += text(name_and_attributes[i]);
      bytes += i == 0 ? numbers({count++, name_and_attributes.size() / 2}) : numbers({count++});
    }
    return bytes + numbers({children});
  };
  std::string tree = element({"root"}, 1);
  tree += element({"metadata"}, split(types, "\n").size());
  for (const std::string_view line : split(types, "\n")) {
    const auto words = split(line, " ");
    const bool is_event = *parse_number<int>(words[0]) >= kSample;
    tree += element({"class", "id", words[0], "name", words[1], "superType", is_event ? "jdk.jfr.Event" : ""},
                    words.size() - 2);
    for (const std::string_view field : std::span(words).subspan(2)) {
      const auto parts = split(field, ":*[");
      tree += element(
          {"field", "name", parts[0], "class", parts[1], field.ends_with('*') ? "constantPool" : "label",
           "true", "dimension", field.ends_with('[') ? "1" : "0"},
          0);
    }
  }
  return record(ChunkHeader::kMetadataRecord, numbers({0, 0, 1, count}) + strings + tree);
}

struct ChunkBuilder {
  struct Frame {
    std::string module, name;
    FrameType type = kCpp;
  };

  std::string types = kOwnTypes;
  std::string records;
  // Keys restart in every chunk, as they do when the recordings of two processes are joined.
  uint64_t last_key = 10;

  uint64_t constant(uint64_t type, const std::string& value, uint64_t key = 0) {
    if (key == 0) key = ++last_key;
    records += record(ChunkHeader::kCheckpointRecord, numbers({0, 0, 0, 0, 1, type, 1, key}) + value);
    return key;
  }

  ChunkBuilder& event(TypeId type, const std::string& fields) {
    records += record(type, fields);
    return *this;
  }

  ChunkBuilder& period(std::string_view value) {
    return event(kSetting, numbers({kSample}) + text("period") + text(value));
  }

  // Leaf first.
  ChunkBuilder& sample(const std::vector<Frame>& frames, bool truncated = false) {
    std::string stack = numbers({truncated, frames.size()});
    for (const Frame& frame : frames) {
      const uint64_t owner = constant(kClass, numbers({constant(kSymbol, text(frame.module))}));
      stack +=
          numbers({constant(kMethod, numbers({constant(kSymbol, text(frame.name)), owner})), frame.type});
    }
    return event(kSample, numbers({0, constant(kStack, stack)}));
  }

  std::string bytes() {
    constant(kFrameType, text("Inlined"), kInlined);
    constant(kFrameType, text("Native"), kNative);
    constant(kFrameType, text("C++"), kCpp);
    const std::string body = records + metadata(types);
    ChunkHeader header;
    header.size = ChunkHeader::kSize + body.size();
    header.metadata = ChunkHeader::kSize + records.size();
    return header.encode() + body;
  }
};

struct Reading {
  analysis::Profile profile;
  analysis::FunctionCounts counts;
  report::Summary summary;
  Result<ReadOutcome> outcome;
  std::string collapsed;

  explicit Reading(const std::string& file) {
    // Of the exact size, so that a sanitizer sees a read past the end.
    const std::vector<uint8_t> bytes(file.begin(), file.end());
    analysis::CallTree calls;
    outcome = read_recording(bytes, [&](const Chunk& chunk) {
      summary.add(chunk);
      return profile.read(chunk, [&](const analysis::ChunkSamples& samples) {
        counts.add(samples);
        for (const auto& stack : samples.stacks)
          calls.add_samples(calls.place(samples.frames_of(stack)), stack.count);
      });
    });
    report::write_collapsed(profile.functions, calls,
                            [&](std::string_view line) { return !collapsed.append(line).empty(); });
  }

  std::string cause() const { return outcome->damage.empty() ? "" : outcome->damage[0].cause; }
};

std::string chunk_of(const std::string& function) {
  return ChunkBuilder().period("10 ms").sample({{"app", function}}).bytes();
}

TEST(ConsumerRecording, KeysAndIntervalsHoldWithinOneChunk) {
  const Reading read(chunk_of("a") + ChunkBuilder().period("1 ms").sample({{"app", "b"}}).bytes() +
                     chunk_of("a"));
  EXPECT_EQ(read.collapsed, "a 2\nb 1\n");
  EXPECT_EQ(read.profile.sampled_time, 21 * kMillisecond);
  EXPECT_TRUE(read.profile.interval_varies);
  EXPECT_THAT(read.summary.format(), testing::ContainsRegex("jdk.ExecutionSample +3 +12\n"));
}

TEST(ConsumerRecording, FrameTypesTellJvmCodeFromNativeCode) {
  const std::vector<ChunkBuilder::Frame> frames{
      {"jvm.so", "gc", kCpp}, {"a/B", "wait", kNative}, {"a/B", "run", kInlined}};
  EXPECT_EQ(Reading(ChunkBuilder().sample(frames).bytes()).collapsed, "run;wait;gc 1\n");
  ChunkBuilder jvm{kJvmTypes};
  const Reading read(jvm.period("20 ms").sample(frames).bytes());
  EXPECT_EQ(read.collapsed, "a.B.run;a.B.wait;gc 1\n");
  EXPECT_EQ(read.profile.sampled_time, 0);
  jvm.constant(kFrameType, text("Kernel"), kKernel);
  EXPECT_EQ(Reading(jvm.bytes()).collapsed, "a.B.run;wait;gc 1\n");
}

TEST(ConsumerRecording, LossesAddUp) {
  ChunkBuilder chunk;
  chunk.sample({{"app", "deep"}}, true).sample({}).event(kSample, numbers({0, 0}));
  chunk.constant(kString, text("ring full"), 7);
  chunk.event(kLoss, numbers({100, 3, 2, 7}))
      .event(kLoss, numbers({50, 0, 0}))
      .event(kUnsampled, numbers({5}));
  const std::string bytes = chunk.bytes();
  const Reading read(bytes + bytes);
  EXPECT_EQ(read.collapsed, "[no stack] 4\n[truncated];deep 2\n");
  EXPECT_EQ(read.profile.losses.truncated_stacks, 2U);
  EXPECT_EQ(read.profile.losses.lost_samples, 6);
  EXPECT_EQ(read.profile.losses.lost_bytes, 100);
  EXPECT_EQ(read.profile.losses.unsampled_cpu, 10);
  EXPECT_THAT(read.profile.losses.reasons, testing::ElementsAre("ring full"));
}

TEST(ConsumerRecording, EveryCutKeepsTheEarlierChunks) {
  const std::string first = chunk_of("a");
  const std::string second = chunk_of("b");
  for (size_t kept = 1; kept < second.size(); kept++) {
    const Reading read(first + second.substr(0, kept));
    ASSERT_EQ(read.collapsed, "a 1\n");
    ASSERT_EQ(read.outcome->damage.size(), 1U);
    ASSERT_EQ(read.outcome->damage[0].offset, first.size());
    ASSERT_EQ(read.outcome->damage[0].size, kept);
    ASSERT_THAT(read.cause(), HasSubstr("cut off"));
  }
}

TEST(ConsumerRecording, ReadingGoesOnAfterDamage) {
  for (const std::string& damage : {chunk_of("b").substr(0, 100), std::string(500, '\0')}) {
    const Reading read(chunk_of("a") + damage + chunk_of("c"));
    EXPECT_EQ(read.collapsed, "a 1\nc 1\n");
    ASSERT_EQ(read.outcome->damage.size(), 1U);
    EXPECT_EQ(read.outcome->damage[0].size, damage.size());
  }
}

TEST(ConsumerRecording, AMalformedEventIsAllThatIsLost) {
  const Reading read(
      ChunkBuilder().sample({{"app", "a"}}).event(kUnsampled, "").sample({{"app", "b"}}).bytes());
  EXPECT_EQ(read.collapsed, "a 1\nb 1\n");
  ASSERT_EQ(read.outcome->damage.size(), 1U);
  EXPECT_EQ(read.outcome->damage[0].size, 2U);
}

TEST(ConsumerRecording, EventsOfUndeclaredTypesAreCounted) {
  ChunkBuilder chunk;
  chunk.records = record(99, "x");
  const Reading read(chunk.sample({{"app", "a"}}).bytes());
  EXPECT_EQ(read.collapsed, "a 1\n");
  EXPECT_EQ(read.outcome->undeclared_events, 1U);
}

// What is printed of an event that refers to the last of `links` constants, each of which names the one
// before twice.
std::pair<std::string, std::string> print_chain(uint64_t links, bool forks, uint64_t first_names = 0) {
  ChunkBuilder chunk{kOwnTypes + "20 t.Link left:20* right:20*\n21 t.Holder link:20*\n"};
  for (uint64_t key = 1; key <= links; key++)
    chunk.constant(20, numbers({key == 1 ? first_names : key - 1, forks ? key - 1 : 0}), key);
  chunk.records += record(21, numbers({links})) + record(21, numbers({0}));
  std::string printed;
  report::EventPrinter printer({.style = report::PrintOptions::Style::kJson},
                               [&](std::string_view part) { return !printed.append(part).empty(); });
  const auto outcome =
      read_recording(as_bytes(chunk.bytes()), [&](const Chunk& x) { return printer.read(x); });
  printer.finish();
  return {printed, outcome->damage.empty() ? "" : outcome->damage[0].cause};
}

TEST(ConsumerRecording, AnEventThatCannotBePrintedIsLeftOutAlone) {
  EXPECT_EQ(print_chain(1000, false).second, "");
  for (const auto& [printed, cause] :
       {print_chain(3, false, 3), print_chain(1100, false), print_chain(60, true)}) {
    EXPECT_THAT(cause, HasSubstr("1 event left out"));
    EXPECT_THAT(printed,
                HasSubstr("[{\n      \"type\": \"t.Holder\", \n      \"values\": {\n        \"link\": null"));
  }
}

TEST(ConsumerRecording, TypesThatWouldTakeForeverAreNotRead) {
  std::string doubling = "20 t.Empty\n";
  for (int id = 21; id < 50; id++) {
    const std::string inner = std::to_string(id - 1);
    doubling.append(std::to_string(id)).append(" t.Pair a:").append(inner).append(" b:").append(inner) +=
        '\n';
  }
  for (const std::string& types :
       {doubling, std::string("49 t.Cycle self:49\n"), std::string("49 t.Lost a:99\n")}) {
    ChunkBuilder chunk{kOwnTypes + types};
    EXPECT_EQ(Reading(chunk.bytes()).cause(), "");
    chunk.constant(49, "");
    EXPECT_THAT(Reading(chunk.bytes()).cause(), HasSubstr("malformed"));
  }
}

TEST(ConsumerRecording, OneHugeNameCannotBeMultiplied) {
  ChunkBuilder chunk;
  const uint64_t name = chunk.constant(kSymbol, text(std::string(100'000, 'x')));
  std::string stack = numbers({0, 1000});
  for (int i = 0; i < 1000; i++) stack += numbers({chunk.constant(kMethod, numbers({name, 0})), kCpp});
  chunk.event(kSample, numbers({0, chunk.constant(kStack, stack)}));
  EXPECT_THAT(Reading(chunk.bytes()).cause(), HasSubstr("out of all proportion"));
}

TEST(ConsumerRecording, MutatedFilesGiveConsistentResults) {
  ChunkBuilder chunk;
  chunk.period("10 ms")
      .sample({{"libc", "read"}, {"app", "f<int>"}, {"app", "main"}})
      .sample({{"app", "f"}}, true);
  chunk.event(kLoss, numbers({9, 9}) + text("full")).event(kUnsampled, numbers({12345}));
  const std::string valid = chunk.bytes() + chunk_of("a");
  std::mt19937 random(1);
  int damaged = 0;
  for (int round = 0; round < 5000; round++) {
    std::string file = valid;
    for (auto changes = 1 + random() % 3; changes > 0; changes--) {
      // Half of the changes go to the header and the events, which the metadata would outweigh.
      const size_t at = random() % (random() % 2 == 0 ? 350 : file.size() - 9);
      const size_t length = random() % 8 == 0 ? 9 : 1;
      file.replace(at, length, length, static_cast<char>(random() % 2 == 0 ? random() % 16 : random()));
    }
    const Reading read(file);
    uint64_t self = 0;
    for (const analysis::FunctionCount& method : read.counts.ranked(read.profile.functions))
      self += method.self;
    ASSERT_EQ(self, read.profile.samples) << "round " << round;
    const std::string shown =
        read.summary.format() + report::format_hot_methods(read.profile, read.counts, {}) + read.collapsed;
    for (const std::string_view line : split(shown, "\n")) ASSERT_EQ(line, printable(line));
    damaged += read.outcome && !read.outcome->damage.empty() ? 1 : 0;
  }
  EXPECT_GT(damaged, 1000);
}

}  // namespace
}  // namespace nfr::consumer
