#include "agent/stack_blocks.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "runtime/cpu/stack_copy.hpp"
#include "runtime/host/crash_protection.hpp"

namespace nfr::agent {
namespace {

static_assert(std::size(SentStack{}.fingerprints) == StackBlocks::kMaxCount);

constexpr size_t kMinBlocks = 4;
// Now and then all is sent, for a recorder that has had to discard its ring.
constexpr uint32_t kSamplesBetweenFullCopies = 128;

const uint64_t* block_at(const AgentThread& thread, uint32_t index) {
  return reinterpret_cast<const uint64_t*>(thread.stack_high - (index + 1) * StackBlocks::kSize);
}

// Each step is one to one, so a change in a single word always shows. Four lanes keep the multiplier busy.
uint64_t fingerprint(const uint64_t* words) {
  const auto mix = [](uint64_t state, uint64_t word) {
    return (std::rotl(state, 29) ^ word) * 0x9e3779b97f4a7c15;
  };
  uint64_t a = 1, b = 2, c = 3, d = 4;
  for (const uint64_t* end = words + StackBlocks::kSize / sizeof *words; words != end; words += 4) {
    a = mix(a, words[0]);
    b = mix(b, words[1]);
    c = mix(c, words[2]);
    d = mix(d, words[3]);
  }
  return mix(mix(mix(mix(0, a), b), c), d);
}

}  // namespace

BlockSelection::BlockSelection(AgentThread& thread, size_t size) : thread_(thread) {
  const auto count =
      static_cast<uint32_t>(std::min<size_t>(size / StackBlocks::kSize, StackBlocks::kMaxCount));
  if (count < kMinBlocks) return;
  SentStack& sent = thread.sent_stack;
  const uint32_t known = sent.sequence % kSamplesBetweenFullCopies == 0 ? 0 : sent.known;
  sent.known = 0;
  uint32_t omitted = 0;
  const bool readable = ThreadCrashProtection::call([&] {
    for (uint32_t index = 0; index < count; index++) {
      const uint64_t now = fingerprint(block_at(thread, index));
      if (std::exchange(sent.fingerprints[index], now) == now) omitted |= 1U << index;
    }
  });
  if (!readable) return;
  blocks_ = {count, omitted & known, sent.sequence + 1};
  known_ = known | ~0U >> (StackBlocks::kMaxCount - count);
}

size_t BlockSelection::bytes_to_send() const {
  size_t bytes = bytes_covered();
  for (uint32_t bits = blocks_.omitted; bits != 0; bits &= bits - 1) bytes -= StackBlocks::kSize;
  return bytes;
}

StackBlocks BlockSelection::send(char* to) {
  const bool copied = blocks_.count > 0 && ThreadCrashProtection::call([&] {
                        for (uint32_t index = 0; index < blocks_.count; index++) {
                          if ((blocks_.omitted >> index & 1) != 0) continue;
                          pd_copy_words(to, block_at(thread_, index), StackBlocks::kSize);
                          to += StackBlocks::kSize;
                        }
                      });
  if (!copied) return {};
  thread_.sent_stack.known = known_;
  thread_.sent_stack.sequence = blocks_.sequence;
  return blocks_;
}

}  // namespace nfr::agent
