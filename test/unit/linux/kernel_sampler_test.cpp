#include <gmock/gmock.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <map>
#include <random>

#include "linux/online_processors.hpp"
#include "linux/perf_ring.hpp"
#include "linux/sample_thinner.hpp"

namespace nfr::os {
namespace {

// The kernel's timers, one of each kind for a thread on each processor, and a recorder that comes round.
class SimulatedTimers : public testing::TestWithParam<int> {
 protected:
  static constexpr Nanos kInterval = 10 * kMillisecond;
  static constexpr Nanos kStep = 50 * kMicrosecond;

  SimulatedTimers() { thinner_.set_fast(true, 0); }

  ThreadId start() {
    thinner_.start_thread();
    return ++last_thread_;
  }

  // In turns of up to twice `turn`, each on any processor. Returns the time that its samples stand for.
  Nanos run(ThreadId thread, Nanos cpu_time, Nanos turn) {
    Nanos sampled = 0;
    for (Nanos left = 0; cpu_time > 0; cpu_time -= kStep, left -= kStep) {
      if (left <= 0) {
        cpu_ = static_cast<int>(random_() % static_cast<unsigned>(GetParam()));
        left = static_cast<Nanos>(random_()) % (2 * turn);
      }
      auto& [slow, fast] = timers_[{thread, cpu_}];
      if ((slow += kStep) % kInterval == 0) sampled += tick(thread, false);
      if (thinner_.is_fast() && (fast += kStep) % thinner_.fast_period() == 0) sampled += tick(thread, true);
      if ((now_ += kStep) % (100 * kMillisecond) != 0) continue;
      if (const bool wanted = thinner_.wants_fast(now_); wanted != thinner_.is_fast())
        thinner_.set_fast(wanted, now_);
    }
    return sampled;
  }

  // Of the CPU time of many threads, one after the other.
  double share_sampled(int threads, Nanos cpu_time, Nanos turn) {
    Nanos sampled = 0;
    for (int i = 0; i < threads; i++) {
      const ThreadId thread = start();
      sampled += run(thread, cpu_time, turn);
      thinner_.end_thread(thread);
    }
    return static_cast<double>(sampled) / static_cast<double>(threads * cpu_time);
  }

  SampleThinner thinner_{kInterval, 8};
  int64_t ticks_ = 0;

 private:
  Nanos tick(ThreadId thread, bool is_fast) {
    ticks_++;
    return thinner_.count_tick(thread, cpu_, is_fast) ? kInterval : 0;
  }

  std::minstd_rand random_{1};
  std::map<std::pair<ThreadId, int>, std::pair<Nanos, Nanos>> timers_;
  ThreadId last_thread_ = 0;
  int cpu_ = 0;
  Nanos now_ = 0;
};

TEST_P(SimulatedTimers, ThreadsShorterThanAnIntervalGetTheirShare) {
  EXPECT_NEAR(share_sampled(500, 4 * kMillisecond, 100 * kMillisecond), 1, 0.12);
}

TEST_P(SimulatedTimers, ShortThreadsThatMigrateGetTheirShare) {
  EXPECT_NEAR(share_sampled(200, 18 * kMillisecond, 3 * kMillisecond), 1, 0.1);
}

TEST_P(SimulatedTimers, ALongThreadThatMigratesAllTheTimeGetsItsShare) {
  EXPECT_NEAR(share_sampled(1, 2 * kSecond, 200 * kMicrosecond), 1, 0.05);
}

TEST_P(SimulatedTimers, ALongThreadComesToCostOneTickAnInterval) {
  const ThreadId thread = start();
  const Nanos warming_up = (GetParam() + 10) * 11 * kInterval;
  EXPECT_NEAR(static_cast<double>(run(thread, warming_up, kMillisecond)) / static_cast<double>(warming_up), 1,
              0.03);
  EXPECT_FALSE(thinner_.is_fast());
  ticks_ = 0;
  const Nanos sampled = run(thread, 4 * kSecond, kMillisecond);
  EXPECT_EQ(sampled, ticks_ * kInterval);
  EXPECT_NEAR(static_cast<double>(ticks_), 400, 20);
}

TEST_P(SimulatedTimers, ShortThreadsBringTheFastTimersBack) {
  run(start(), 2 * kSecond, kSecond);
  ASSERT_FALSE(thinner_.is_fast());
  EXPECT_NEAR(share_sampled(200, 18 * kMillisecond, 3 * kMillisecond), 1, 0.12);
  EXPECT_TRUE(thinner_.is_fast());
}

INSTANTIATE_TEST_SUITE_P(Processors, SimulatedTimers, testing::Values(2, 16, 200));

TEST(SampleThinner, FastTimersTickOnceAMillisecondAtMost) {
  EXPECT_EQ(SampleThinner::speed_for(20 * kMillisecond, 0), 8);
  EXPECT_EQ(SampleThinner::speed_for(4 * kMillisecond, 0), 4);
  EXPECT_EQ(SampleThinner::speed_for(kMillisecond, 0), 1);
  EXPECT_EQ(SampleThinner::speed_for(100 * kMicrosecond, 0), 1);
  EXPECT_EQ(SampleThinner::speed_for(10 * kMillisecond, 4 * kMillisecond), 2);
}

// A ring that the test fills as the kernel would.
class FilledRing : public testing::Test {
 protected:
  static constexpr size_t kSize = 64 << 10;
  static constexpr uint64_t kSlow = 11;
  static constexpr uint64_t kFast = 12;

  FilledRing() { ring_.add_fast_event(kFast); }

  void add_throttling(uint32_t type, uint64_t event, Nanos time, uint32_t thread = 7) {
    const auto at = static_cast<uint64_t>(time);
    add(type, {at, event, event, ids(thread), at, event});
  }

  // Without kernel frames or registers.
  void add_sample(uint64_t event, Nanos time) {
    add(PERF_RECORD_SAMPLE, {ids(7), static_cast<uint64_t>(time), event, 0, 0});
  }

  size_t drain() {
    KernelBatch batch;
    ring_.move_to(batch, kHour, thinner_);
    return batch.records.size();
  }

  const size_t page_ = static_cast<size_t>(getpagesize());
  void* memory_ = mmap(nullptr, page_ + kSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  PerfRing ring_{0, Descriptor(), memory_, kSize};
  SampleThinner thinner_{10 * kMillisecond, 8};

 private:
  static uint64_t ids(uint32_t thread) { return uint64_t{thread} << 32 | thread; }

  void add(uint32_t type, const std::vector<uint64_t>& words) {
    auto* control = static_cast<perf_event_mmap_page*>(memory_);
    const size_t size = words.size() * sizeof(uint64_t);
    const perf_event_header header{type, 0, static_cast<uint16_t>(sizeof(perf_event_header) + size)};
    uint8_t* next = static_cast<uint8_t*>(memory_) + page_ + control->data_head;
    std::memcpy(next, &header, sizeof header);
    std::memcpy(next + sizeof header, words.data(), size);
    control->data_head += header.size;
  }
};

TEST_F(FilledRing, CountsTheTimeOfEachThreadsThrottling) {
  add_throttling(PERF_RECORD_THROTTLE, kSlow, 1000 * kMicrosecond, 7);
  add_throttling(PERF_RECORD_THROTTLE, kSlow, 1100 * kMicrosecond, 8);
  add_throttling(PERF_RECORD_UNTHROTTLE, kSlow, 1300 * kMicrosecond, 8);
  EXPECT_EQ(drain(), 0U);
  add_throttling(PERF_RECORD_UNTHROTTLE, kSlow, 1700 * kMicrosecond, 7);
  add_throttling(PERF_RECORD_UNTHROTTLE, kSlow, 1900 * kMicrosecond, 7);
  drain();
  EXPECT_EQ(ring_.time_throttled(), 900 * kMicrosecond);
  EXPECT_EQ(ring_.records_lost(), 0U);
}

TEST_F(FilledRing, AThreadThatSleepsWhileThrottledLosesATickAtMost) {
  add_throttling(PERF_RECORD_THROTTLE, kSlow, kSecond);
  add_throttling(PERF_RECORD_UNTHROTTLE, kSlow, kMinute);
  drain();
  EXPECT_GT(ring_.time_throttled(), 0);
  EXPECT_LE(ring_.time_throttled(), 10 * kMillisecond);
}

TEST_F(FilledRing, ThrottlingOfTimersThatDoNotCountIsNoLoss) {
  thinner_.set_fast(true, 0);
  add_throttling(PERF_RECORD_THROTTLE, kSlow, kMillisecond);
  add_throttling(PERF_RECORD_UNTHROTTLE, kSlow, 2 * kMillisecond);
  drain();
  EXPECT_EQ(ring_.time_throttled(), 0);
}

TEST_F(FilledRing, TakesSamplesFromOneKindOfTimerAtATime) {
  for (const bool is_fast : {true, false}) {
    thinner_.set_fast(is_fast, 0);
    for (int tick = 0; tick < 80; tick++) add_sample(kFast, tick);
    for (int tick = 0; tick < 3; tick++) add_sample(kSlow, tick);
    EXPECT_EQ(drain(), is_fast ? 10U : 3U);
  }
}

TEST(OnlineProcessors, AreTheColumnsOfTheInterruptTable) {
  EXPECT_THAT(parse_interrupt_columns("     CPU0    CPU2\tCPU199  \n  0:  9  CPU7 timer\n"),
              testing::ElementsAre(0, 2, 199));
  EXPECT_THAT(parse_interrupt_columns(""), testing::IsEmpty());
  EXPECT_THAT(parse_interrupt_columns("CPU CPUx CPU-1 CPU99999999"), testing::IsEmpty());
}

}  // namespace
}  // namespace nfr::os
