#include "transport/stack_restorer.hpp"

#include <algorithm>

namespace nfr {
namespace {

// Bounds the memory that a program can make the recorder use.
constexpr size_t kMaxThreads = 16384;

}  // namespace

ByteSpan StackRestorer::restore(const CapturedStack& capture, ByteSpan bytes) {
  ByteReader in(bytes);
  const ByteSpan inner = in.bytes(capture.stack_size);
  const StackBlocks blocks = capture.blocks;
  if (blocks.count == 0 || blocks.count > StackBlocks::kMaxCount) return inner;
  if (threads_.size() >= kMaxThreads) threads_.clear();

  Received& received = threads_[capture.thread];
  if (std::exchange(received.sequence, blocks.sequence) + 1 != blocks.sequence) received.known = 0;
  received.blocks.resize(std::max(received.blocks.size(), blocks.count * StackBlocks::kSize));
  const auto block = [&](uint32_t index) {
    return std::span(received.blocks).subspan(index * StackBlocks::kSize, StackBlocks::kSize);
  };
  for (uint32_t index = 0; index < blocks.count; index++) {
    if ((blocks.omitted >> index & 1) != 0) continue;
    std::ranges::copy(in.bytes(StackBlocks::kSize), block(index).begin());
    received.known = in.ok() ? received.known | 1U << index : 0;
  }

  stack_.assign(inner.begin(), inner.end());
  for (uint32_t index = blocks.count; index-- > 0 && (received.known >> index & 1) != 0;) {
    const std::span<const uint8_t> part = block(index);
    stack_.insert(stack_.end(), part.begin(), part.end());
  }
  return stack_;
}

}  // namespace nfr
