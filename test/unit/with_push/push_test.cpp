#include <gmock/gmock.h>
#include <protozero/pbf_writer.hpp>

#include "jfr/service/outlets/with_push/push_queue.hpp"
#include "jfr/service/outlets/with_push/push_target.hpp"

namespace nfr::jfr {
namespace {

using PushKind = PushOutcome::Kind;
using PushFormat = PushOptions::Format;

class QueueOfWindows : public testing::Test {
 protected:
  void add(Nanos start) {
    retained_.push_back(std::make_shared<StoredChunk>(ChunkHeader{.start_since_epoch = start},
                                                      RepositoryPath(), "", keeps_files_));
    queue_.add(retained_.back());
  }

  // Waits for the next turn, ends it so, and tells the window's start and the request's number.
  std::pair<Nanos, size_t> turn(const PushOutcome& outcome, bool is_last = true, size_t size = 0) {
    now_ = std::max(now_, queue_.next_attempt());
    const PushQueue::Turn next = queue_.begin_turn(now_).value();
    queue_.end_turn(outcome, is_last, size, now_);
    return {next.chunk->start(), next.request};
  }

  const bool keeps_files_ = false;
  Chunks retained_;
  Nanos now_ = kHour;
  PushQueue queue_{1};
};

TEST_F(QueueOfWindows, SendsNoRequestAgainThatWasAnsweredForGood) {
  add(1);
  add(2);
  EXPECT_THAT(turn({}, false), testing::Pair(1, 0));
  EXPECT_THAT(turn({PushKind::kUnanswered}, false), testing::Pair(1, 1));
  EXPECT_THAT(turn({PushKind::kRefused}, false), testing::Pair(1, 1));
  EXPECT_THAT(turn({}), testing::Pair(1, 2));
  EXPECT_THAT(turn({}), testing::Pair(2, 0));
  EXPECT_EQ(queue_.next_attempt(), kForever);
  EXPECT_EQ(queue_.tally().sent, 1U);
  EXPECT_EQ(queue_.tally().refused, 1U);
}

TEST_F(QueueOfWindows, BacksOffUpToAMinuteAndNeverGivesUp) {
  add(1);
  for (Nanos most = 500 * kMillisecond; now_ < kDay; most = std::min(2 * most, kMinute)) {
    turn({PushKind::kUnanswered});
    ASSERT_THAT(queue_.next_attempt() - now_, testing::AllOf(testing::Ge(most / 2), testing::Le(most)));
    ASSERT_FALSE(queue_.begin_turn(queue_.next_attempt() - 1));
  }
  turn({});
  EXPECT_EQ(queue_.tally().sent, 1U);
}

TEST_F(QueueOfWindows, ObeysRetryAfterEvenInAHurry) {
  add(1);
  turn({PushKind::kDeferred, "", 90 * kSecond});
  queue_.hurry();
  EXPECT_EQ(queue_.next_attempt(), now_ + 90 * kSecond);
}

TEST_F(QueueOfWindows, CatchesUpBelowTheServersRate) {
  add(1);
  turn({}, false, kMegabyte);
  EXPECT_EQ(queue_.next_attempt(), now_ + kSecond / 2);
}

TEST_F(QueueOfWindows, PassesAWindowThatTheServerKeepsDeferring) {
  add(1);
  add(2);
  turn({}, false);
  for (int attempt = 0; attempt < 5; attempt++) EXPECT_THAT(turn({PushKind::kDeferred}), testing::Pair(1, 1));
  EXPECT_THAT(turn({}), testing::Pair(2, 0));
  EXPECT_THAT(turn({}), testing::Pair(1, 1));
}

TEST_F(QueueOfWindows, CountsWhatTheRecordingLetsGoAndKeepsWhatItLeavesBehind) {
  for (Nanos start = 1; start <= 100; start++) {
    add(start);
    if (retained_.size() > 3) retained_.pop_front();
    ASSERT_LE(queue_.size(), 4U);
  }
  queue_.hold_all();
  retained_.clear();
  EXPECT_THAT(turn({}), testing::Pair(98, 0));
  EXPECT_EQ(queue_.tally().expired, 97U);
}

TEST(PushOutcome, FollowsEachProtocolsRulesForRetries) {
  const auto retried = [](PushFormat format) {
    std::vector<int> statuses;
    for (const int status : {301, 400, 401, 404, 408, 413, 415, 422, 429, 500, 502, 503, 504}) {
      const PushKind kind = PushOutcome::of({status}, format, {}).kind;
      EXPECT_NE(kind, PushKind::kAccepted);
      if (kind == PushKind::kDeferred) statuses.push_back(status);
    }
    return statuses;
  };
  EXPECT_THAT(retried(PushFormat::kPyroscope), testing::ElementsAre(408, 429, 500, 502, 503, 504));
  EXPECT_THAT(retried(PushFormat::kOtlp), testing::ElementsAre(429, 502, 503, 504));
}

TEST(PushOutcome, SeesThroughASuccessThatIsNone) {
  std::string body;
  {
    protozero::pbf_writer response(body);
    protozero::pbf_writer partial(response, 1);
    partial.add_int64(1, 2);
    partial.add_string(2, "too \x1b[1mold");
  }
  const PushOutcome partial = PushOutcome::of({200, body, "application/x-protobuf"}, PushFormat::kOtlp, {});
  EXPECT_EQ(partial.kind, PushKind::kRefused);
  EXPECT_THAT(partial.reason,
              testing::AllOf(testing::EndsWith("old"), testing::Not(testing::HasSubstr("\x1b"))));
  EXPECT_EQ(PushOutcome::of({200, "<html>", "text/html"}, PushFormat::kPyroscope, {}).kind,
            PushKind::kRefused);
  EXPECT_EQ(PushOutcome::of({200, "\x0a\xff", "application/x-protobuf"}, PushFormat::kOtlp, {}).kind,
            PushKind::kAccepted);
}

Result<PushTarget> otlp_target(const std::map<std::string, std::string>& variables,
                               const std::string& url = "") {
  return PushTarget::resolve({.url = url, .format = PushFormat::kOtlp}, [&](const std::string& name) {
    const auto found = variables.find(name.substr(name.starts_with("OTEL_EXPORTER_OTLP_") ? 19 : 0));
    return found != variables.end() ? found->second : "";
  });
}

TEST(PushTarget, TakesTheMostSpecificEndpoint) {
  EXPECT_EQ(otlp_target({{"ENDPOINT", "http://a/"}})->options.url, "http://a/v1development/profiles");
  EXPECT_EQ(otlp_target({{"ENDPOINT", "http://a"}, {"PROFILES_ENDPOINT", "http://b/p"}})->options.url,
            "http://b/p");
  EXPECT_EQ(otlp_target({{"PROFILES_ENDPOINT", "http://b/p"}, {"PROTOCOL", "grpc"}}, "http://c")->options.url,
            "http://c/v1development/profiles");
}

TEST(PushTarget, NamesAVariableThatIsWrongButNotItsValue) {
  const std::map<std::string, std::string> wrong{{"HEADERS", "a=hush%0D%0Ab: c"},
                                                 {"PROFILES_HEADERS", "hush"},
                                                 {"TIMEOUT", "hush"},
                                                 {"COMPRESSION", "hush"},
                                                 {"PROTOCOL", "grpc"},
                                                 {"PROFILES_ENDPOINT", "http://me:hush@a"}};
  for (const auto& [name, value] : wrong) {
    const Result<PushTarget> target = otlp_target({{"ENDPOINT", "http://a"}, {name, value}});
    ASSERT_FALSE(target) << name;
    EXPECT_THAT(target.error().message,
                testing::AllOf(testing::HasSubstr(name), testing::Not(testing::HasSubstr("hush"))));
  }
}

// It keeps only what the splitting decides. Each row takes kRowSize bytes.
template <size_t kRowSize>
class CountingWriter final : public report::RequestWriter {
 public:
  static std::unique_ptr<RequestWriter> make(const report::Window&, const report::Sender&) {
    return std::make_unique<CountingWriter>();
  }

  void begin_profile(const Profile&) override { rows_ = 0; }
  void add(const report::Window::Row&) override {
    rows_++;
    size_ += kRowSize;
  }
  void end_profile(const Profile& profile) override {
    text_ += std::to_string(rows_) + '@' + std::to_string(profile.start / kMillisecond) + ' ';
  }
  size_t size() const override { return size_; }
  std::string finish() override { return text_; }

 private:
  size_t rows_ = 0;
  size_t size_ = 0;
  std::string text_;
};

TEST(SplitIntoRequests, KeepsToTheLimitsOnRowsAndBytes) {
  report::Window window;
  window.series.emplace_back().rows.resize(20000);
  const auto texts = [&](report::MakeRequestWriter make) {
    std::vector<std::string> all;
    for (const report::RequestBody& request : report::split_into_requests(window, {}, make))
      all.push_back(request.bytes);
    return all;
  };
  EXPECT_THAT(texts(CountingWriter<1>::make), testing::ElementsAre("8000@0 8000@1 4000@2 "));
  EXPECT_THAT(texts(CountingWriter<128>::make),
              testing::ElementsAre("8000@0 192@1 ", "8000@2 192@3 ", "3616@4 "));
}

TEST(TextForServer, IsCutBetweenCharacters) {
  std::string text = "x";
  while (text.size() < 2 * report::Window::kMaxText) text += "\xc3\xa9";
  const std::string cut = report::text_for_server(text);
  EXPECT_LE(cut.size(), report::Window::kMaxText);
  EXPECT_EQ(report::text_for_server(cut), cut);
}

}  // namespace
}  // namespace nfr::jfr
