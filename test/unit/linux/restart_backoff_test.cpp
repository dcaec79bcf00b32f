#include "linux/restart_backoff.hpp"

#include <gtest/gtest.h>
#include <sys/syscall.h>

#include <cerrno>

namespace nfr::os {
namespace {

// A thread whose CPU clock the test moves, and a recorder that wants to stop it once an interval.
class SparedThread : public testing::Test {
 protected:
  static constexpr pid_t kThread = 7;
  static constexpr Nanos kInterval = 10 * kMillisecond;
  static constexpr StoppedThread kOwnCode{{}, -1, 0, {}};
  static constexpr StoppedThread kFallocate{{}, SYS_fallocate, -EINTR, {3, 0, 0}};

  // True if it is stopped at the end of this interval.
  bool spend_interval(const StoppedThread& place) {
    (place.call < 0 ? times_.user : times_.system) += kInterval;
    if (backoff_.spares(kThread, kThread)) return false;
    backoff_.note_stop(kThread, kThread, place);
    return true;
  }

  // The CPU time until a call that loses all its work at each stop has ended. It gives up after a while.
  Nanos time_to_finish(Nanos length) {
    const Nanos start = times_.total();
    for (Nanos done = 0; done < length && times_.total() - start < 100 * length;)
      done = spend_interval(kFallocate) ? 0 : done + kInterval;
    return times_.total() - start;
  }

  int stops_in(int intervals, const StoppedThread& place) {
    int stops = 0;
    while (intervals-- > 0) stops += spend_interval(place) ? 1 : 0;
    return stops;
  }

  CpuTimes times_{kSecond, kSecond};
  bool is_gone_ = false;
  RestartBackoff backoff_{[this](pid_t, pid_t) { return is_gone_ ? std::nullopt : std::optional(times_); }};
};

TEST_F(SparedThread, ACallOfAnyLengthEndsWithinThreeTimesThat) {
  for (const Nanos length : {50 * kMillisecond, kSecond, kMinute}) {
    EXPECT_LE(time_to_finish(length), 3 * length + 3 * kInterval);
    EXPECT_GT(stops_in(10000, kOwnCode), 0);
  }
}

TEST_F(SparedThread, IsSampledAgainSoonAfterItIsBackInItsOwnCode) {
  time_to_finish(700 * kMillisecond);
  ASSERT_TRUE(backoff_.spares(kThread, kThread));
  stops_in(15, kOwnCode);
  EXPECT_EQ(stops_in(100, kOwnCode), 100);
}

TEST_F(SparedThread, IsNotSparedForCallsThatEndOrDiffer) {
  EXPECT_EQ(stops_in(100, {{}, SYS_fallocate, 0, {3, 0, 0}}), 100);
  for (Address offset = 0; offset < 100; offset++)
    EXPECT_TRUE(spend_interval({{}, SYS_fallocate, -EINTR, {3, 0, offset}}));
  for (int round = 0; round < 100; round++) {
    EXPECT_EQ(stops_in(2, kFallocate), 2);
    EXPECT_TRUE(spend_interval(kOwnCode));
  }
}

TEST_F(SparedThread, IsNotSparedForALoopOfShortWaits) {
  EXPECT_EQ(stops_in(100, {{}, SYS_epoll_pwait, -EINTR, {3, 0, 0}}), 100);
  EXPECT_EQ(stops_in(100, {{}, SYS_ppoll, -514, {0x1000, 50, 0}}), 100);
  EXPECT_LT(stops_in(100, {{}, SYS_ppoll, -514, {0x1000, 1000000, 0}}), 10);
}

TEST_F(SparedThread, KeepsItsRespiteWhenAStopFindsThatItHasNotRun) {
  while (!spend_interval(kFallocate) || times_.system < 2 * kSecond) {
  }
  backoff_.note_stop(kThread, kThread, kFallocate);
  EXPECT_EQ(stops_in(50, kFallocate), 0);
}

TEST_F(SparedThread, LeavesNothingToALaterThreadWithItsId) {
  time_to_finish(kSecond);
  times_ = {};
  EXPECT_FALSE(backoff_.spares(kThread, kThread));
  time_to_finish(kSecond);
  is_gone_ = true;
  EXPECT_FALSE(backoff_.spares(kThread, kThread));
}

}  // namespace
}  // namespace nfr::os
