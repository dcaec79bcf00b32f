#include <gmock/gmock.h>

#include "watch/queue_delay.hpp"
#include "watch/verdict.hpp"

namespace nfr::watch {
namespace {

constexpr Nanos kLook = 5 * kMillisecond;

Nanos delay_while_unmoved(QueueDelay& delay, bool is_ready, int looks) {
  Nanos sum = 0;
  for (int look = 0; look < looks; look++) sum += delay.advance({}, {}, is_ready, kLook);
  return sum;
}

TEST(QueueDelay, CountsAWaitWhileItLastsAndNotAgainAtItsEnd) {
  QueueDelay delay;
  EXPECT_EQ(delay_while_unmoved(delay, true, 100), 500 * kMillisecond);
  EXPECT_EQ(delay.advance({}, {.queued = 503 * kMillisecond, .turns = 1}, true, kLook), 3 * kMillisecond);
}

TEST(QueueDelay, IsNotTheTimeAsleepOrBetweenTwoTicks) {
  QueueDelay delay;
  EXPECT_EQ(delay_while_unmoved(delay, false, 100), 0);
  EXPECT_EQ(delay_while_unmoved(delay, true, 3), 0);
}

TEST(QueueDelay, IsTakenBackIfTheThreadWasRunningWithoutTicks) {
  QueueDelay delay;
  const Nanos presumed = delay_while_unmoved(delay, true, 100);
  EXPECT_EQ(delay.advance({}, {.cpu = 505 * kMillisecond}, true, kLook), -presumed);
}

// In percent of the time.
struct WorkerLoad {
  Nanos cpu = 0;
  Nanos queued = 0;
  Nanos disk_wait = 0;
};

// Process 1 sleeps, and its children are 2, 3 and so on.
Observation pool_of(const std::vector<WorkerLoad>& workers, double processors = 2) {
  Observation seen{.duration = 100, .processors = processors};
  seen.processes[1].threads[1].name = "server";
  ProcessId id = 2;
  for (const WorkerLoad& load : workers) {
    seen.cpu += load.cpu;
    seen.processes[id].parent = 1;
    seen.processes[id].threads[id] = {"server",
                                      {.cpu = load.cpu, .queued = load.queued, .disk_wait = load.disk_wait}};
    id++;
  }
  return seen;
}

std::string verdict_on(const std::vector<WorkerLoad>& workers, double processors = 2) {
  return std::string(judge(pool_of(workers, processors), 1).name);
}

TEST(Verdict, IsIdleUntilAThreadIsHalfBusy) {
  EXPECT_EQ(verdict_on({{49}, {10}}), "idle");
  EXPECT_EQ(verdict_on({{50}, {10}}), "mixed");
}

TEST(Verdict, IsDiskIfMoreThreadsWaitThereThanRun) {
  EXPECT_EQ(verdict_on({{10, 0, 20}, {}}), "disk");
  EXPECT_EQ(verdict_on({{10, 0, 19}, {}}), "idle");
  EXPECT_EQ(verdict_on({{30, 0, 20}, {}}), "mixed");
}

TEST(Verdict, NamesTheOneHotWorker) {
  EXPECT_EQ(verdict_on({{49}, {60, 15}}), "one-hot");
  EXPECT_THAT(judge(pool_of({{49}, {60, 15}}), 1).next_command, testing::StartsWith("nfr record -p 3 "));
  EXPECT_EQ(verdict_on({{50}, {75}}), "mixed");
  EXPECT_EQ(verdict_on({{10}, {74}}), "mixed");
}

TEST(Verdict, IsSaturatedIfTheProcessorsOrAllWorkersAreFull) {
  EXPECT_EQ(verdict_on({{60}, {60}, {60}}), "saturated");
  EXPECT_EQ(verdict_on({{80}, {80}}, 8), "saturated");
  EXPECT_EQ(verdict_on({{80}, {80}, {10}}, 8), "mixed");
}

TEST(Verdict, IsStarvedOnlyIfOthersHaveTheProcessors) {
  EXPECT_EQ(verdict_on({{50, 50}, {}}), "starved");
  EXPECT_EQ(verdict_on({{0, 100}, {}}), "starved");
  EXPECT_EQ(verdict_on({{60, 40}, {}}), "one-hot");
  EXPECT_EQ(verdict_on({{50, 50}, {50, 50}, {50, 50}, {50, 50}}), "saturated");
}

TEST(Verdict, NamesTheQuotaOfAThrottledContainer) {
  Observation seen = pool_of({{80, 20}});
  seen.periods = 50;
  seen.throttled_periods = 5;
  EXPECT_THAT(judge(seen, 1).explanation, testing::StartsWith("Throttled"));
  seen.throttled_periods = 4;
  EXPECT_EQ(judge(seen, 1).name, "one-hot");
}

}  // namespace
}  // namespace nfr::watch
