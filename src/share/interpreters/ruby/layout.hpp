#pragma once

// Where Ruby keeps what the walk needs, in a 64-bit build.

#include <cstdint>

namespace nfr::interpreters::ruby {

struct Layout {
  uint8_t major, minor;
  uint16_t frame_size;
  // In a thread: the context of its current fiber.
  uint16_t context;
  // In the body of an instruction sequence: the first of three fields for its lines.
  uint16_t line_info;
  // In a class: its name, and the object that a singleton class belongs to. Both are 0 where they are the
  // first instance variable.
  uint16_t class_path, attached_object;
  uint16_t singleton_flag;
};

inline constexpr Layout kLayouts[] = {
    {3, 1, 64, 40, 120, 0, 0, 0x1000},     {3, 2, 64, 48, 112, 0, 0, 0x1000},
    {3, 3, 56, 48, 112, 152, 128, 0x1000}, {3, 4, 56, 48, 112, 152, 128, 0x2000},
    {4, 0, 56, 48, 112, 152, 136, 0x2000},
};

// The rest is the same in all of them. An execution context:
inline constexpr unsigned kStack = 0, kStackWords = 8, kTopFrame = 16, kTag = 24, kThread = 48;
// A control frame, and the flags and words at its environment pointer:
inline constexpr unsigned kPc = 0, kSequence = 16, kEnvironment = 32;
inline constexpr uint64_t kLocalFlag = 0x2, kFinishFlag = 0x20, kCFrameFlag = 0x80;
inline constexpr unsigned kOuterEnvironmentBelow = 8, kMethodEntryBelow = 16;
// An instruction sequence, and its body:
inline constexpr unsigned kBody = 16, kInstructionCount = 4, kInstructions = 8, kPath = 64, kLabel = 80,
                          kFirstLine = 88;
inline constexpr unsigned kLineCountAfter = 16, kLineIndexAfter = 24, kLineEntrySize = 12;
// The index from an instruction to its line: a few words for the first instructions, and then blocks.
inline constexpr unsigned kDirectPositions = 54, kPositionsInWord = 9, kPositionsInBlock = 512,
                          kIndexBlockSize = 80;
// Objects:
inline constexpr uint64_t kTypeMask = 0x1f, kClassType = 2, kModuleType = 3, kStringType = 5, kArrayType = 7;
inline constexpr uint64_t kFrozenFlag = 0x800, kStringNotEmbedded = 0x2000, kArrayEmbedded = 0x2000;
inline constexpr uint64_t kInternalMask = 0xf01f, kSpecialVariables = 0x201a, kMethodEntry = 0x601a;
inline constexpr unsigned kEntryOfSpecialVariables = 8, kMethodOwner = 32;

}  // namespace nfr::interpreters::ruby
