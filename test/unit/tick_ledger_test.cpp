#include "jfr/sources/tick_ledger.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <random>

namespace nfr::jfr {
namespace {

constexpr Nanos kLedgerInterval = 10 * kMillisecond;

// Shares of the CPU time, by the origin of the samples that got them.
struct LedgerShares {
  double of[4] = {};
  double stackless = 0;

  double operator[](SampleOrigin origin) const { return of[static_cast<size_t>(origin)]; }
  double total() const { return of[0] + of[1] + of[2] + of[3] + stackless; }
};

struct Moment {
  bool is_in_system = false;
  SampleOrigin tick = SampleOrigin::kTick;
};

// A thread that runs for 100 s, of which a hypervisor takes the share `stolen`.
LedgerShares run_both_timers(const std::function<Moment(Nanos)>& moment_at, double stolen = 0) {
  constexpr Nanos kTick = 4 * kMillisecond;
  constexpr Nanos kLength = 100 * kSecond;
  TickLedger ledger(1);
  ledger.start(0);
  LedgerShares shares;
  const auto cpu_at = [&](Nanos time) { return static_cast<double>(time) * (1 - stolen); };
  const auto weigh = [&](SampleOrigin origin, Nanos time, Nanos measured) {
    const TickLedger::Weights weights = ledger.weigh(origin, time, measured, kLedgerInterval);
    shares.of[static_cast<size_t>(origin)] += static_cast<double>(weights.sample) / cpu_at(kLength);
    shares.stackless += static_cast<double>(weights.stackless) / cpu_at(kLength);
  };
  const Nanos period = OffBeat::period_for(kLedgerInterval);
  Nanos counted = 0;
  for (Nanos tick = kTick, timer = period; tick < kLength; tick += kTick) {
    for (; timer < tick; timer += period) {
      if (!moment_at(timer).is_in_system) weigh(SampleOrigin::kRecorderTimer, timer, 0);
    }
    const Nanos due = static_cast<Nanos>(cpu_at(tick)) / kLedgerInterval * kLedgerInterval;
    if (due > counted) weigh(moment_at(tick).tick, tick, due - std::exchange(counted, due));
  }
  return shares;
}

std::function<Moment(Nanos)> at_random(std::vector<Moment> moments) {
  return [moments, random = std::mt19937(7)](Nanos) mutable { return moments[random() % moments.size()]; };
}

constexpr Moment kInUser;
constexpr Moment kInCall{true, SampleOrigin::kTickInCall};
constexpr Moment kInFault{true, SampleOrigin::kTickAtFault};
constexpr Moment kInStringCopy{false, SampleOrigin::kTickAtFault};

TEST(OffBeat, KeepsTheCountAndSeesEveryPartOfACycleOfOneInterval) {
  constexpr int kParts = 50;
  const Nanos period = OffBeat::period_for(kLedgerInterval);
  OffBeat beat(4312);
  std::vector<int> seen(kParts);
  Nanos samples = 0;
  for (Nanos time = period; time < 500 * kSecond; time += period) {
    if (beat.is_sample()) samples++, seen[time % kLedgerInterval * kParts / kLedgerInterval]++;
    ASSERT_LE(std::abs(samples * kLedgerInterval - time), kLedgerInterval + kMillisecond);
  }
  EXPECT_GE(*std::ranges::min_element(seen), 950);
  EXPECT_LE(*std::ranges::max_element(seen), 1050);
}

TEST(TickLedger, OwnCodeIsSampledByTheRecordersTimerAlone) {
  const LedgerShares shares = run_both_timers(at_random({kInUser}));
  EXPECT_NEAR(shares[SampleOrigin::kRecorderTimer], 1, 0.01);
  EXPECT_DOUBLE_EQ(shares.total(), shares[SampleOrigin::kRecorderTimer]);
}

TEST(TickLedger, CallsAndFaultsKeepTheirShares) {
  const LedgerShares shares = run_both_timers(at_random({kInUser, kInCall, kInFault, kInFault}));
  EXPECT_NEAR(shares[SampleOrigin::kRecorderTimer], 0.25, 0.02);
  EXPECT_NEAR(shares[SampleOrigin::kTickInCall], 0.25, 0.02);
  EXPECT_NEAR(shares[SampleOrigin::kTickAtFault], 0.5, 0.02);
  EXPECT_NEAR(shares.total(), 1, 0.01);
}

TEST(TickLedger, AStringCopyDoesNotTakeTheTimeOfCalls) {
  const LedgerShares shares = run_both_timers(at_random({kInStringCopy, kInCall}));
  EXPECT_NEAR(shares[SampleOrigin::kTickInCall], 0.5, 0.04);
  EXPECT_NEAR(shares.total(), 1, 0.01);
}

TEST(TickLedger, SystemTimeIsRightWhereverTheTickFalls) {
  for (const bool ticks_are_in_calls : {false, true}) {
    const LedgerShares shares = run_both_timers([&](Nanos time) {
      return (time % kMillisecond < kMillisecond / 2) == ticks_are_in_calls ? kInCall : kInUser;
    });
    EXPECT_NEAR(shares[SampleOrigin::kRecorderTimer], 0.5, 0.01);
    EXPECT_NEAR(ticks_are_in_calls ? shares[SampleOrigin::kTickInCall] : shares.stackless, 0.5, 0.01);
  }
}

TEST(TickLedger, StolenTimeIsNotCounted) {
  EXPECT_NEAR(run_both_timers(at_random({kInUser}), 0.2).total(), 1, 0.01);
}

TEST(TickLedger, TicksCountInFullBeforeAndAfterTheTimer) {
  TickLedger ledger(1);
  const auto tick = [&](Nanos time, Nanos intervals) {
    return ledger.weigh(SampleOrigin::kTick, time, intervals * kLedgerInterval, kLedgerInterval).sample;
  };
  ledger.start(kSecond);
  ledger.stop(2 * kSecond);
  EXPECT_EQ(tick(kSecond - 1, 3), 3 * kLedgerInterval);
  ledger.weigh(SampleOrigin::kRecorderTimer, kSecond + 1, 0, kLedgerInterval);
  // One of these has had its sample.
  EXPECT_EQ(tick(2 * kSecond + 1, 3), 2 * kLedgerInterval);
  EXPECT_EQ(tick(3 * kSecond, 1), kLedgerInterval);
}

}  // namespace
}  // namespace nfr::jfr
