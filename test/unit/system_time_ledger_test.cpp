#include "jfr/sources/system_time_ledger.hpp"

#include <gmock/gmock.h>

namespace nfr::jfr {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;

// All times are in one unit, of which an interval has ten.
constexpr SystemTimeLedger::Sampling kOnTwoProcessors{.interval = 10, .processors = 2};

SystemTimeLedger::Reading one_thread_at(Nanos user, Nanos system) { return {{}, {{1, {user, system}}}}; }

TEST(SystemTimeLedger, PaysEachStretchOnceAndNothingFromBeforeItsStart) {
  SystemTimeLedger ledger(one_thread_at(5000, 5000));
  ledger.count_sample(1, 700);
  EXPECT_THAT(ledger.settle(one_thread_at(5700, 5300), kOnTwoProcessors).living, ElementsAre(Pair(1, 300)));
  EXPECT_THAT(ledger.settle(one_thread_at(5700, 5300), kOnTwoProcessors).living, IsEmpty());
  EXPECT_THAT(ledger.settle(one_thread_at(5700, 5340), kOnTwoProcessors).living, ElementsAre(Pair(1, 40)));
}

TEST(SystemTimeLedger, BelievesTheSamplesRatherThanTheSplit) {
  SystemTimeLedger too_high, too_low;
  too_high.count_sample(1, 700);
  too_low.count_sample(1, 700);
  EXPECT_THAT(too_high.settle(one_thread_at(600, 400), kOnTwoProcessors).living, ElementsAre(Pair(1, 300)));
  // Two intervals may be in its timers.
  EXPECT_THAT(too_low.settle(one_thread_at(780, 220), kOnTwoProcessors).living, ElementsAre(Pair(1, 280)));
}

TEST(SystemTimeLedger, DoesNotTakeMissingSamplesForSystemTime) {
  SystemTimeLedger lost, never_sampled, cut_off;
  lost.count_sample(1, 200);
  cut_off.count_sample(1, 10);
  EXPECT_THAT(lost.settle(one_thread_at(700, 300), {10, 2, 500}).living, ElementsAre(Pair(1, 300)));
  EXPECT_THAT(never_sampled.settle(one_thread_at(700, 300), kOnTwoProcessors).living,
              ElementsAre(Pair(1, 300)));
  EXPECT_THAT(cut_off.settle(one_thread_at(990, 10), kOnTwoProcessors).living, ElementsAre(Pair(1, 15)));
}

TEST(SystemTimeLedger, GivesEndedThreadsWhatTheLivingLeaveOfTheProcess) {
  SystemTimeLedger ledger;
  ledger.count_sample(2, 100);
  EXPECT_THAT(ledger.settle({{}, {{2, {100, 50}}}}, kOnTwoProcessors).living, ElementsAre(Pair(2, 50)));
  ledger.count_sample(1, 100);
  ledger.count_sample(2, 290);
  ledger.count_sample(3, 90);
  ledger.end_thread(2);
  ledger.end_thread(3);
  const SystemTimeLedger::Reading reading{CpuTimes{580, 550}, {{1, {100, 100}}}};
  const SystemTimeLedger::Dues dues = ledger.settle(reading, kOnTwoProcessors);
  EXPECT_THAT(dues.living, ElementsAre(Pair(1, 100)));
  EXPECT_THAT(dues.ended, ElementsAre(300, 100));

  ledger.end_thread(4);
  EXPECT_THAT(ledger.settle(reading, kOnTwoProcessors).ended, ElementsAre(0));
}

TEST(SystemTimeLedger, SpreadsWholeIntervalsOverShortThreadsAndKeepsTheRest) {
  SystemTimeLedger ledger;
  for (ThreadId id = 1; id <= 6; id++) ledger.end_thread(id);
  EXPECT_THAT(ledger.settle({CpuTimes{30, 27}, {}}, kOnTwoProcessors).ended, ElementsAre(0, 10, 0, 0, 10, 0));
  ledger.end_thread(7);
  EXPECT_THAT(ledger.settle({CpuTimes{30, 30}, {}}, kOnTwoProcessors).ended, ElementsAre(10));
}

TEST(SystemTimeLedger, GuessesNothingForAProcessThatIsGone) {
  SystemTimeLedger ledger;
  ledger.count_sample(1, 100);
  ledger.end_thread(1);
  EXPECT_THAT(ledger.settle({}, kOnTwoProcessors).ended, ElementsAre(0));
}

TEST(SystemTimeLedger, BeginsAnewWhenAnIdIsUsedAgain) {
  SystemTimeLedger ledger(one_thread_at(5000, 5000));
  ledger.start_thread(1);
  EXPECT_THAT(ledger.settle(one_thread_at(0, 40), kOnTwoProcessors).living, ElementsAre(Pair(1, 40)));
}

}  // namespace
}  // namespace nfr::jfr
