#pragma once

// A thread's chain of interpreted frames, as it is copied while the thread stands still. The same code does
// that in the agent's signal handler and in the recorder, so it allocates nothing and needs only libc.

#include <span>

#include "interpreters/memory.hpp"

namespace nfr::interpreters {

// Innermost first. One native call of the interpreter's loop runs the frames up to the next entry mark.
struct ChainFrame {
  static constexpr uint64_t kEntryMark = 0;

  // A hash of all that names the code. An address would not do, since other code may get it.
  uint64_t code;
  // Where in the code. For an entry mark, an address inside that native call's frame, or 0 if none is known.
  uint64_t position;
};

enum class ChainEnd : uint16_t {
  // The thread runs no interpreted code.
  kNone,
  kWhole,
  // It has more than kMaxChainFrames.
  kCut,
  // The interpreter was just changing it.
  kTorn,
};
inline constexpr uint32_t kMaxChainFrames = 2048;

// A stretch of a thread's native stack that holds no native frame, and so need not be copied. Ruby keeps a
// megabyte of its own there.
struct StackGap {
  uint64_t start;
  uint64_t end;

  bool is_within(Address low, size_t size) const { return low < start && start < end && end - low <= size; }
};

struct ChainSummary {
  uint32_t count;
  ChainEnd end;
  // The innermost frame is not that of a function written in C.
  uint16_t is_in_bytecode;
  // Some address in the interpreter's loop, where that has no symbol to be found by.
  uint64_t loop_address;
  StackGap gap;
};

// The parts of a function that are copied when it is first met.
enum CodePart : uint8_t { kName, kOwner, kFile, kLines, kLineIndex, kCodeParts };

// Followed by the parts.
struct CodeHead {
  static constexpr uint32_t kMaxTextSize = 1024;
  static constexpr uint32_t kMaxTableSize = 32 << 10;

  uint64_t key;
  int32_t first_line;
  uint32_t sizes[kCodeParts];
  // Of a text: the bytes in each of its characters, or 0 for UTF-8.
  uint8_t widths[kCodeParts];
  // What stands between the owner and the name.
  char separator;
};

struct CodeSource {
  CodeHead head;
  Address parts[kCodeParts];

  void set(CodePart part, Address start, uint64_t size, uint8_t width = 0);
  size_t parts_size() const;
  // `to` has room for the parts.
  void copy_parts(Memory& memory, char* to) const;
};

// The keys of the code that the receiver of the chains has. Each has one place, and may be pushed out by
// another.
inline constexpr size_t kToldCodes = 4096;
using ToldCodes = uintptr_t[kToldCodes];

// Takes a chain from an interpreter's walk, and hands it on a few frames at a time.
class ChainBuilder {
 public:
  // Each returns false if it has no room.
  struct Receiver {
    bool (*add_code)(void* context, const CodeSource& code, Memory& memory);
    bool (*add_frames)(void* context, std::span<const ChainFrame> frames);
    void* context;
  };

  ChainBuilder(Memory& memory, ToldCodes& told, Receiver receiver)
      : memory_(memory), told_(told), receiver_(receiver) {}

  // The key of the code, which the receiver has afterwards.
  uint64_t tell(CodeSource& code);
  void add_frame(uint64_t key, uint64_t position);
  void add_entry_mark(Address in_native_frame) { add_frame(ChainFrame::kEntryMark, in_native_frame); }
  bool is_full() const { return summary.count + 2 > kMaxChainFrames || has_failed_ || memory_.has_failed(); }
  void finish(ChainEnd end);

  ChainSummary summary{0, ChainEnd::kTorn, 0, 0, {}};

 private:
  static constexpr size_t kBatch = 32;

  uint64_t hash_of(Address start, uint32_t size);

  Memory& memory_;
  ToldCodes& told_;
  Receiver receiver_;
  ChainFrame batch_[kBatch];
  bool has_failed_ = false;
  // Neighbours are mostly in one file.
  Address last_file_ = 0;
  uint64_t last_file_hash_ = 0;
};

}  // namespace nfr::interpreters
