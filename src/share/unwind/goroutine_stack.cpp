#include "unwind/goroutine_stack.hpp"

#include <algorithm>
#include <array>

namespace nfr {
namespace {

constexpr Address kMaxGoroutineCopy = 64 << 10;
// Room for the frame of the function that has called one without a frame.
constexpr Address kBelowGoFrame = 2 << 10;
constexpr Address kGoWord = sizeof(Address);

struct GoroutineRange {
  Address start;
  Address size;
};

std::array<Address, 2> two_words_at(Address address, const ReadStoppedMemory& read) {
  std::array<Address, 2> words{};
  read(address, {reinterpret_cast<uint8_t*>(words.data()), sizeof words});
  return words;
}

// asmcgocall keeps two words above the return address of the C function: how much of its stack the goroutine
// uses, and the goroutine, which begins with that stack's bounds. Their place depends on Go's version.
std::optional<GoroutineRange> range_of_cgo_call(const StackSample& sample, Address slot,
                                                const MappedModule& go, const ReadStoppedMemory& read) {
  for (const Address place : {slot + 6 * kGoWord, slot + kGoWord}) {
    const Address used = sample.word_at(place).value_or(0);
    const Address goroutine = sample.word_at(place + kGoWord).value_or(0);
    if (used == 0 || used > (1 << 30) || goroutine == 0) continue;
    const auto [low, high] = two_words_at(goroutine, read);
    if (low >= high || used > high - low) continue;
    // The words in the other place can pass for these. A return address, perhaps behind a frame pointer,
    // tells.
    if (std::ranges::any_of(two_words_at(high - used, read), [&](Address word) { return go.contains(word); }))
      return GoroutineRange{high - used, std::min(used, kMaxGoroutineCopy)};
  }
  return std::nullopt;
}

std::optional<GoroutineRange> find_goroutine(const StackSample& sample, const MappedModule& go,
                                             const ReadStoppedMemory& read) {
  const Address stack_pointer = sample.top.registers[kCpuAbi.stack_pointer];
  // Go's own code keeps a chain of frames, whose last link is null or leads to the other stack.
  Address frame = sample.top.registers[kCpuAbi.frame_pointer];
  // Around a call of duffzero or duffcopy, the first link lies just below the stack.
  if (frame < stack_pointer && stack_pointer - frame <= 2 * kGoWord) frame = two_words_at(frame, read)[0];
  for (Address below = stack_pointer; frame >= below && sample.word_at(frame);) {
    below = frame + kGoWord;
    frame = *sample.word_at(frame);
  }
  // C code need not.
  if (!go.module->go_table().find(sample.top.pc - go.bias)) {
    for (Address slot = stack_pointer; slot - stack_pointer < kMaxGoroutineCopy; slot += kGoWord) {
      const std::optional<Address> word = sample.word_at(slot);
      if (!word) break;
      const auto function = go.contains(*word) ? go.module->go_table().find(*word - go.bias) : std::nullopt;
      if (!function || function->name != "runtime.asmcgocall") continue;
      if (const auto range = range_of_cgo_call(sample, slot, go, read)) return range;
    }
  }
  if (frame < kMaxGoroutineCopy || frame % kGoWord != 0) return std::nullopt;
  return GoroutineRange{frame - kBelowGoFrame, kMaxGoroutineCopy / 2};
}

}  // namespace

std::optional<MappedModule> find_go_code(const ModuleMap& modules) {
  for (const MappedModule& mapped : modules.modules()) {
    if (!mapped.module->go_table().is_empty()) return mapped;
  }
  return std::nullopt;
}

OtherStack copy_goroutine_stack(const StackSample& sample, const MappedModule& go,
                                const ReadStoppedMemory& read) {
  const std::optional<GoroutineRange> range =
      kCpuAbi.pushed_by_call != 0 ? find_goroutine(sample, go, read) : std::nullopt;
  if (!range) return {};
  OtherStack stack{range->start, std::vector<uint8_t>(range->size)};
  stack.bytes.resize(read(stack.address, stack.bytes));
  return stack;
}

}  // namespace nfr
