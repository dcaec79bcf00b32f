// The memory that an agent shares with its recorder, from the cursors on.

#include "fuzz/fuzzer.hpp"
#include "transport/ring_reader.hpp"
#include "transport/ring_writer.hpp"
#include "transport/stack_restorer.hpp"

void nfr::test::fuzz(ByteSpan input) {
  constexpr size_t kSize = 8192;
  std::vector<uint8_t> memory(kSize);
  const RingWriter writer(memory.data(), kSize);
  writer.format(kMillisecond);
  Result<RingReader> reader = RingReader::open(memory);
  StackRestorer stacks;
  ByteReader in(input);
  // Each turn sets the control words, and overwrites a stretch of the records.
  while (!in.at_end()) {
    const auto flags = in.byte();
    const uint32_t write = in.native<uint16_t>();
    const uint32_t read =
        (flags & 1) != 0 ? in.native<uint32_t>() : RingCursors::unpack(writer.control()->cursors).read;
    writer.control()->cursors = RingCursors{write, read}.pack();
    if ((flags & 2) != 0) writer.control()->lost_cpu_time = in.native<Nanos>();
    const size_t place = RingControl::kSize + read % (kSize - RingControl::kSize);
    const size_t length = in.native<uint16_t>();
    std::ranges::copy(in.bytes(std::min({length, in.remaining(), kSize - place})), &memory[place]);

    const auto visit = [&](RecordKind kind, ByteSpan bytes) {
      require(
          bytes.data() >= &memory[RingControl::kSize] && bytes.data() + bytes.size() <= memory.data() + kSize,
          "a record lies in the ring");
      ByteReader record(bytes);
      const auto sample = record.native<SampleRecord>();
      if (kind != RecordKind::kSample || !record.ok()) return;
      const size_t most = record.remaining() + StackBlocks::kMaxCount * StackBlocks::kSize;
      require(stacks.restore(sample.capture, record.rest()).size() <= most,
              "a stack is no more than was sent");
    };
    const double fullness =
        reader->drain(visit, (flags & 4) != 0 ? RingReader::Writers::kGone : RingReader::Writers::kRunning);
    require(fullness >= 0 && fullness <= 1 && reader->take_loss().cpu_time >= 0, "the counters make sense");
  }
}
