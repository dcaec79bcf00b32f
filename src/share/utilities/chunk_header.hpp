#pragma once

#include <string>

#include "utilities/time.hpp"
#include "utilities/varint.hpp"

namespace nfr {

// The fixed start of a JFR chunk, for the writer and the reader alike. Offsets are from the chunk's start.
struct ChunkHeader {
  static constexpr size_t kSize = 68;
  static constexpr std::string_view kMagic{"FLR\0", 4};
  static constexpr uint8_t kVarints = 1;
  static constexpr uint8_t kFinalChunk = 2;
  // The two record types that are not events.
  static constexpr uint64_t kMetadataRecord = 0;
  static constexpr uint64_t kCheckpointRecord = 1;

  uint16_t major = 2;
  uint16_t minor = 1;
  uint64_t size = 0;
  uint64_t last_checkpoint = 0;
  uint64_t metadata = 0;
  Nanos start_since_epoch = 0;
  Nanos duration = 0;
  int64_t start_ticks = 0;
  int64_t ticks_per_second = kSecond;
  // 0 once finished.
  uint8_t state = 0;
  uint8_t flags = kVarints;

  std::string encode() const {
    std::string out(kMagic);
    put_big_endian(out, major, 2);
    put_big_endian(out, minor, 2);
    for (const uint64_t offset : {size, last_checkpoint, metadata}) put_big_endian(out, offset, 8);
    for (const int64_t time : {start_since_epoch, duration, start_ticks, ticks_per_second}) {
      put_big_endian(out, static_cast<uint64_t>(time), 8);
    }
    put_big_endian(out, uint32_t{state} << 24 | flags, 4);
    return out;
  }

  // The caller has checked the magic and that there are kSize bytes.
  static ChunkHeader decode(ByteSpan bytes) {
    ByteReader in(slice_from(bytes, kMagic.size()));
    ChunkHeader header;
    header.major = static_cast<uint16_t>(in.big_endian(2));
    header.minor = static_cast<uint16_t>(in.big_endian(2));
    for (uint64_t* offset : {&header.size, &header.last_checkpoint, &header.metadata}) {
      *offset = in.big_endian(8);
    }
    for (int64_t* time :
         {&header.start_since_epoch, &header.duration, &header.start_ticks, &header.ticks_per_second}) {
      *time = static_cast<int64_t>(in.big_endian(8));
    }
    header.state = in.byte();
    header.flags = static_cast<uint8_t>(in.big_endian(3));
    return header;
  }
};

}  // namespace nfr
