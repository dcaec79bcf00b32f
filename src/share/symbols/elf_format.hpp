#pragma once

// The ELF structures of this build's word size and byte order. Not every system has <elf.h>.

#include <type_traits>

#include "runtime/ids.hpp"

namespace nfr::elf {

inline constexpr bool kIs64Bit = sizeof(Address) == 8;

struct Header {
  uint8_t identity[16];
  uint16_t type, machine;
  uint32_t version;
  Address entry, segments_offset, sections_offset;
  uint32_t flags;
  uint16_t header_size, segment_size, segment_count, section_size, section_count, names_section;
};

struct Segment32 {
  uint32_t type, offset, address, physical_address, file_size, memory_size, flags, alignment;
};
struct Segment64 {
  uint32_t type, flags;
  uint64_t offset, address, physical_address, file_size, memory_size, alignment;
};
using Segment = std::conditional_t<kIs64Bit, Segment64, Segment32>;

struct Section {
  uint32_t name, type;
  Address flags, address, offset, size;
  uint32_t link, info;
  Address alignment, entry_size;
};

struct Symbol32 {
  uint32_t name, value, size;
  uint8_t info, other;
  uint16_t section;
};
struct Symbol64 {
  uint32_t name;
  uint8_t info, other;
  uint16_t section;
  uint64_t value, size;
};
using Symbol = std::conditional_t<kIs64Bit, Symbol64, Symbol32>;

struct Relocation {
  Address address, info, addend;
};

struct Dynamic {
  Address tag, value;
};

enum SegmentType : uint32_t {
  kLoad = 1,
  kDynamic = 2,
  kInterpreter = 3,
  kNote = 4,
  kFrameIndex = 0x6474e550
};
enum SectionType : uint32_t {
  kProgramBits = 1,
  kSymbols = 2,
  kStrings = 3,
  kNoBits = 8,
  kDynamicSymbols = 11
};
enum DynamicTag : Address {
  kEndTag = 0,
  kHashTag = 4,
  kStringsTag = 5,
  kSymbolsTag = 6,
  kStringsSizeTag = 10,
  kLibraryNameTag = 14,
  kGnuHashTag = 0x6ffffef5
};
enum SymbolType : uint8_t { kUntyped = 0, kObject = 1, kFunction = 2, kIndirectFunction = 10 };

inline constexpr uint16_t kMachineArm = 40;
inline constexpr uint32_t kExecutableSegment = 1;
inline constexpr uint32_t kWritableSegment = 2;
inline constexpr Address kExecutableSection = 4;
inline constexpr Address kCompressedSection = 0x800;
inline constexpr uint32_t kZlibCompression = 1;
inline constexpr uint32_t kZstdCompression = 2;
inline constexpr uint32_t kBuildIdNote = 3;

}  // namespace nfr::elf
