#pragma once

// Seeded damage, for the property tests and for replaying saved stacks.

#include <random>

#include "unwind/walker.hpp"

namespace nfr::test {

class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  uint64_t next() { return engine_(); }
  // 0 when the bound is 0.
  uint64_t below(uint64_t bound) { return bound == 0 ? 0 : next() % bound; }
  bool one_in(uint64_t count) { return below(count) == 0; }

  // Mostly the values at which arithmetic on sizes and offsets goes wrong.
  uint64_t awkward() {
    switch (below(4)) {
      case 0: return below(64);
      case 1: return 0 - below(64);
      case 2: return (uint64_t{1} << below(64)) - below(2);
      default: return next();
    }
  }

 private:
  std::mt19937_64 engine_;
};

// Overwrites one field of 1, 2, 4 or 8 bytes, or flips one bit.
inline void damage_bytes(std::span<uint8_t> bytes, Random& random) {
  const size_t width = size_t{1} << random.below(4);
  if (bytes.size() < width) return;
  uint8_t* field = &bytes[random.below(bytes.size() / width) * width];
  if (random.one_in(4)) {
    *field ^= 1U << random.below(8);
    return;
  }
  const uint64_t value = random.awkward();
  std::memcpy(field, &value, width);
}

// Noise alone would end every walk at once, so most words point into a module or into the stack.
inline Address misleading_word(const StackSample& sample, const ModuleMap& map, Random& random) {
  const uint64_t choice = random.below(8);
  if (choice < 3) return sample.stack_address + random.below(sample.stack.size() / 8 + 4) * 8;
  if (choice == 3 || map.modules().empty()) return random.awkward();
  const MappedModule& mapped = map.modules()[random.below(map.modules().size())];
  return mapped.start + random.below(mapped.end - mapped.start);
}

// What a walk must satisfy whatever it was given. Empty, or the promise that it breaks.
inline std::string_view broken_promise(const Walk& walk, const StackSample& sample, const ModuleMap& map,
                                       size_t most_frames) {
  if (walk.frames.empty() || walk.frames[0].pc != sample.top.pc) return "the leaf is not the sampled address";
  if (walk.frames.size() > most_frames) return "there are more frames than were asked for";
  for (const WalkedFrame& frame : walk.frames) {
    // A frame that was never called may be moved on by one byte after its module is found.
    const bool in_place = frame.module == map.find(frame.pc) || frame.module == map.find(frame.pc - 1);
    if (!in_place) return "a frame lies outside its module";
  }
  return {};
}

}  // namespace nfr::test
