#include "jfr/sources/wall_account.hpp"

#include <map>

#include "support/pipeline_fixture.hpp"

namespace nfr::jfr {
namespace {

using testing::Pair;
using testing::UnorderedElementsAre;

TEST(RunQueueSplit, AStayBelongsToTheSwitchBeforeIt) {
  RunQueueSplit split;
  EXPECT_EQ(split.split({.switches = {.voluntary = 1}}).woken, 0);
  const RunQueueSplit::Shares woken = split.split({7000, 1, {.involuntary = 1}});
  EXPECT_EQ(std::pair(woken.woken, woken.preempted), std::pair(Nanos{7000}, Nanos{0}));
  EXPECT_EQ(split.split_unfinished(500).preempted, 500);
  const RunQueueSplit::Shares preempted = split.split({9000, 1, {.voluntary = 1}, true});
  EXPECT_EQ(std::pair(preempted.woken, preempted.preempted), std::pair(Nanos{0}, Nanos{9000}));
}

TEST(RunQueueSplit, ManyQuickWakeUpsDoNotTakeTheTimeOfOnePreemption) {
  RunQueueSplit split;
  RunQueueSplit::Shares shares;
  for (int round = 0; round < 50; round++) {
    split.split({100 * (10 * kMicrosecond), 100, {100, 0}});
    shares = split.split({100 * (10 * kMicrosecond) + 8 * kMillisecond, 101, {100, 1}});
  }
  EXPECT_GT(shares.preempted, 7 * kMillisecond);
}

TEST(RunQueueSplit, TheRecordersStopsAreNoWaits) {
  RunQueueSplit split;
  split.count_stops(2);
  EXPECT_EQ(split.split({6000, 2, {.voluntary = 2}}).preempted, 6000);
  EXPECT_EQ(split.split({6000, 2, {.voluntary = 2}}).woken, 6000);
}

// Times are in milliseconds since the thread's start.
class WallAccountTest : public test::PipelineFixture {
 protected:
  WallAccountTest() { EXPECT_TRUE(settings_.apply("nfr.WallClockSample#enabled=true")); }

  Nanos at(int64_t time) const { return start_ + time * kMillisecond; }
  StackId stack(std::string_view name) { return pipeline_.resolver.placeholder(name); }

  // It has been given a processor once for each switch.
  void look(int64_t time, int64_t cpu, int64_t queued, os::ContextSwitches switches,
            std::string_view wait = "") {
    const uint64_t turns = switches.voluntary + switches.involuntary;
    WallAccount::Look look{{cpu * kMillisecond, queued * kMillisecond, turns}, switches};
    if (!wait.empty()) look.wait = {.stack = stack(wait)};
    account_.add_look(std::move(look), at(time));
  }

  // By stack, from the root on.
  std::map<std::string, int64_t> times() {
    std::map<std::string, int64_t> sums;
    written("nfr.WallClockSample", [&](const consumer::Datum& event) {
      std::string frames;
      consumer::Datum::Cursor parts = event["stackTrace"]["frames"].parts();
      for (consumer::Datum frame; parts.next(frame);)
        frames.insert(0, frame["method"]["name"].text() + (frames.empty() ? "" : ";"));
      sums[frames] += (event["duration"].integer() + kMillisecond / 2) / kMillisecond;
      return "";
    });
    return sums;
  }

  Nanos start_ = clock_.now();
  WallAccount account_{pipeline_, 20 * kMillisecond, std::make_shared<ThreadLabel>("t", kRoot, "p", kRoot),
                       start_};
};

TEST_F(WallAccountTest, APreemptedThreadWaitsBelowItsSamples) {
  look(400, 100, 300, {.involuntary = 30});
  account_.add_cpu_sample(at(100), 75 * kMillisecond, stack("hot"));
  account_.add_cpu_sample(at(400), 25 * kMillisecond, stack("warm"));
  account_.write(at(400), true);
  EXPECT_THAT(times(), UnorderedElementsAre(Pair("hot", 75), Pair("hot;[waiting for CPU]", 225),
                                            Pair("warm", 25), Pair("warm;[waiting for CPU]", 75)));
}

TEST_F(WallAccountTest, WakeUpsThatWereNotSeenGoToAShortWaitAndNotToALongOne) {
  look(100, 0, 100, {.voluntary = 10}, "long");
  account_.extend_wait(at(300));
  look(310, 0, 10, {.voluntary = 1});
  EXPECT_EQ(account_.woken_unseen(), 100 * kMillisecond);
  look(320, 0, 10, {.voluntary = 1}, "short");
  look(330, 0, 10, {.voluntary = 1});
  account_.write(at(330), true);
  EXPECT_THAT(times(), UnorderedElementsAre(Pair("long", 200), Pair("long;[waiting for CPU]", 10),
                                            Pair("short;[waiting for CPU]", 120)));
}

TEST_F(WallAccountTest, AWaitThatIsSeenToEndIsTrustedBeforeOthers) {
  look(100, 0, 100, {.voluntary = 10}, "medium");
  look(110, 0, 10, {.voluntary = 1}, "brief");
  account_.write(at(110), false);
  ASSERT_TRUE(account_.needs_search());
  account_.note_end_of_wait(at(111));
  EXPECT_FALSE(account_.needs_search());
  look(140, 0, 30, {.voluntary = 3});
  account_.write(at(140), true);
  EXPECT_THAT(times(), UnorderedElementsAre(Pair("medium;[waiting for CPU]", 10),
                                            Pair("brief;[waiting for CPU]", 130)));
}

TEST_F(WallAccountTest, OnlyARegularLookDecidesWhereTheThreadSlept) {
  account_.add_look({.wait = WallAccount::Wait{.stack = stack("sought")}, .is_extra = true}, at(50));
  look(60, 0, 0, {.voluntary = 1}, "regular");
  account_.write(at(60), true);
  EXPECT_THAT(times(), UnorderedElementsAre(Pair("regular", 60)));
}

TEST_F(WallAccountTest, WakeUpsFromNoKnownWaitAreNotGivenToTheRunningCode) {
  look(100, 10, 90, {.voluntary = 10});
  account_.add_cpu_sample(at(100), 10 * kMillisecond, stack("hot"));
  account_.write(at(100), true);
  EXPECT_THAT(times(), UnorderedElementsAre(Pair("hot", 10), Pair("[waiting for CPU]", 90)));
}

TEST_F(WallAccountTest, StarvationIsWrittenWhileItLastsAndOnlyOnce) {
  account_.extend_queue(at(2000), {.involuntary = 1});
  account_.write(at(2000), true);
  EXPECT_THAT(times(), UnorderedElementsAre(Pair("[waiting for CPU]", 2000)));
  account_.add_look({{10 * kMillisecond, 2500 * kMillisecond, 1}}, at(2510));
  account_.finish(at(2510), std::nullopt);
  EXPECT_THAT(times(), UnorderedElementsAre(Pair("[waiting for CPU]", 2500), Pair("[running]", 10)));
}

TEST_F(WallAccountTest, AThreadThatWasNeverSeenKeepsItsLifetime) {
  account_.add_cpu_sample(at(20), 10 * kMillisecond, stack("hot"));
  account_.finish(at(70), std::nullopt);
  EXPECT_THAT(times(), UnorderedElementsAre(Pair("hot", 10), Pair("[unsampled]", 60)));
}

}  // namespace
}  // namespace nfr::jfr
