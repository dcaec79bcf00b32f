#include <gmock/gmock.h>

#include <thread>

#include "transport/ring_reader.hpp"
#include "transport/ring_writer.hpp"

namespace nfr {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using Writers = RingReader::Writers;

class Ring : public testing::Test {
 protected:
  static constexpr size_t kPlainSize = sizeof(RecordHeader) + sizeof(ThreadEndRecord);

  RingReader open() {
    writer_.format(kMillisecond);
    return *RingReader::open(memory_);
  }

  // A record that carries `number`, in its extra bytes too. Null if the ring is full.
  ThreadEndRecord* begin(int64_t number, size_t extra = 0) {
    auto* record = writer_.reserve<ThreadEndRecord>(extra);
    if (record == nullptr) return nullptr;
    record->thread = number;
    std::memset(record + 1, static_cast<uint8_t>(number), extra);
    return record;
  }

  bool write(int64_t number, size_t extra = 0) {
    ThreadEndRecord* record = begin(number, extra);
    if (record != nullptr) RingWriter::commit(record);
    return record != nullptr;
  }

  std::vector<int64_t> drain(Writers writers = Writers::kRunning) {
    std::vector<int64_t> numbers;
    reader_.drain(
        [&](RecordKind kind, ByteSpan bytes) {
          ByteReader in(bytes);
          numbers.push_back(in.native<ThreadEndRecord>().thread);
          EXPECT_EQ(kind, RecordKind::kThreadEnd);
          EXPECT_EQ(as_text(in.rest()).find_first_not_of(static_cast<char>(numbers.back())),
                    std::string::npos);
        },
        writers);
    return numbers;
  }

  RingCursors cursors() const { return RingCursors::unpack(writer_.control()->cursors); }

  std::vector<uint8_t> memory_ = std::vector<uint8_t>(8192);
  RingWriter writer_{memory_.data(), memory_.size()};
  RingReader reader_ = open();
};

TEST_F(Ring, AnEmptiedRingIsRewoundAndZeroed) {
  write(1);
  write(2, 64);
  EXPECT_THAT(drain(), ElementsAre(1, 2));
  EXPECT_EQ(cursors().pack(), 0U);
  EXPECT_EQ(as_text(memory_).find_first_not_of('\0', RingControl::kSize), std::string::npos);
}

TEST_F(Ring, RecordsWrapAroundTheEnd) {
  // One record is always open, so the ring cannot be rewound.
  ThreadEndRecord* open_record = begin(0);
  int wraps = 0;
  for (int64_t number = 1; number < 500; number++) {
    ThreadEndRecord* next = begin(number, number % 50 * 8);
    ASSERT_NE(next, nullptr);
    wraps += next < open_record ? 1 : 0;
    RingWriter::commit(std::exchange(open_record, next));
    ASSERT_THAT(drain(), ElementsAre(number - 1));
  }
  EXPECT_GT(wraps, 10);
  EXPECT_EQ(reader_.take_loss().bytes, 0U);
}

TEST_F(Ring, AFullRingDropsAndCountsButSamplesLeaveRoom) {
  while (auto* sample = writer_.reserve<SampleRecord>()) RingWriter::commit(sample);
  EXPECT_TRUE(write(1));
  EXPECT_EQ(reader_.take_loss().bytes, sizeof(RecordHeader) + sizeof(SampleRecord));
  EXPECT_EQ(reader_.take_loss().bytes, 0U);
  EXPECT_GT(reader_.drain([](RecordKind, ByteSpan) {}, Writers::kRunning), 0.9);
}

TEST_F(Ring, AnUnfinishedRecordIsAwaitedUntilItsWriterIsGone) {
  write(1);
  begin(2);
  write(3);
  EXPECT_THAT(drain(), ElementsAre(1));
  EXPECT_THAT(drain(), IsEmpty());
  EXPECT_THAT(drain(Writers::kGone), ElementsAre(3));
  const RingLoss loss = reader_.take_loss();
  EXPECT_EQ(loss.bytes, kPlainSize);
  EXPECT_FALSE(loss.damaged);
}

TEST_F(Ring, DeathBeforeTheSizeIsWrittenLosesTheRest) {
  (reinterpret_cast<RecordHeader*>(begin(1)) - 1)->size = 0;
  write(2);
  EXPECT_THAT(drain(Writers::kGone), IsEmpty());
  const RingLoss loss = reader_.take_loss();
  EXPECT_EQ(loss.bytes, 2 * kPlainSize);
  EXPECT_FALSE(loss.damaged);
}

TEST_F(Ring, DamageIsReportedAndTheRingWorksAgain) {
  write(1);
  writer_.control()->cursors = ~uint64_t{0};
  EXPECT_THAT(drain(), IsEmpty());
  EXPECT_TRUE(reader_.take_loss().damaged);
  write(2);
  EXPECT_THAT(drain(), ElementsAre(2));
}

TEST_F(Ring, AnotherVersionOrNoRingIsRefused) {
  EXPECT_FALSE(RingReader::open(std::span(memory_).first(512)));
  writer_.control()->version++;
  EXPECT_FALSE(RingReader::open(memory_));
}

TEST_F(Ring, EachRecordOfManyWritersArrivesOnceOrIsCounted) {
  constexpr int64_t kWriters = 8;
  constexpr int64_t kEach = 5000;
  std::vector<int64_t> sent[kWriters];
  std::vector<int64_t> received[kWriters];
  std::atomic<uint64_t> dropped_bytes = 0;
  std::atomic<int> running = kWriters;
  std::vector<std::thread> threads(kWriters);
  for (int64_t writer = 0; writer < kWriters; writer++) {
    threads[writer] = std::thread([&, writer] {
      for (int64_t number = writer * kEach; number < (writer + 1) * kEach; number++) {
        const size_t extra = number % 23 * 8;
        if (write(number, extra)) {
          sent[writer].push_back(number);
        } else {
          dropped_bytes += kPlainSize + extra;
          std::this_thread::sleep_for(std::chrono::microseconds(1));
        }
      }
      running--;
    });
  }
  while (running > 0 || cursors().pack() != 0) {
    for (const int64_t number : drain()) received[number / kEach % kWriters].push_back(number);
  }
  for (std::thread& thread : threads) thread.join();
  for (int64_t writer = 0; writer < kWriters; writer++) EXPECT_EQ(received[writer], sent[writer]);
  const RingLoss loss = reader_.take_loss();
  EXPECT_EQ(loss.bytes, dropped_bytes);
  EXPECT_FALSE(loss.damaged);
}

}  // namespace
}  // namespace nfr
