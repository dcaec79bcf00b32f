#include "jfr/sources/remote_chains.hpp"

#include "runtime/process/process_memory.hpp"

namespace nfr::jfr {

using interpreters::ChainFrame;

bool RemoteChains::read_memory(Address from, uint8_t* to, size_t size) {
  // Bounds the pause, whatever the process has put in its lists.
  constexpr size_t kMaxBlocks = 8192;
  if (const ByteSpan copied = slice(stack_->stack, from - stack_->stack_address, size);
      copied.size() == size) {
    std::ranges::copy(copied, to);
    return true;
  }
  while (size > 0) {
    const Address start = from - from % kBlockSize;
    auto known = block_indexes_.find(start);
    if (known == block_indexes_.end()) {
      Block block;
      if (blocks_.size() == kMaxBlocks || os::read_memory(process_, thread_, start, block) != kBlockSize)
        return false;
      known = block_indexes_.emplace(start, blocks_.size()).first;
      blocks_.push_back(block);
    }
    const size_t step = std::min<size_t>(size, start + kBlockSize - from);
    to = std::copy_n(&blocks_[known->second][from - start], step, to);
    from += step;
    size -= step;
  }
  return true;
}

bool RemoteChains::add_code(const interpreters::CodeSource& code, interpreters::Memory& memory) {
  std::string parts(code.parts_size(), '\0');
  code.copy_parts(memory, parts.data());
  return !memory.has_failed() && learnt_->decoder.add_code(*interpreter_, code.head, as_bytes(parts));
}

interpreters::StackGap RemoteChains::gap_of(ThreadId thread) const {
  if (learnt_ == nullptr) return {};
  const auto known = learnt_->threads.find(thread);
  return known != learnt_->threads.end() ? known->second.gap : interpreters::StackGap{};
}

Chain RemoteChains::read(const interpreters::Interpreter& interpreter, ThreadId thread,
                         const StackSample& stack) {
  constexpr size_t kMaxThreads = 16384;
  if (!interpreter.is_readable()) return {};
  if (learnt_ == nullptr || learnt_->code_start != interpreter.code_start)
    learnt_ = std::make_unique<Learnt>();
  learnt_->code_start = interpreter.code_start;
  if (learnt_->threads.size() > kMaxThreads) learnt_->threads.clear();
  interpreter_ = &interpreter;
  stack_ = &stack;
  thread_ = thread;
  frames_.clear();

  interpreters::Memory memory(
      [](void* self, Address from, void* to, size_t size) {
        return static_cast<RemoteChains*>(self)->read_memory(from, static_cast<uint8_t*>(to), size);
      },
      this);
  const auto add_frames = [](void* self, std::span<const ChainFrame> frames) {
    std::ranges::copy(frames, std::back_inserter(static_cast<RemoteChains*>(self)->frames_));
    return true;
  };
  const auto pass_code_on = [](void* self, const interpreters::CodeSource& code, interpreters::Memory& from) {
    return static_cast<RemoteChains*>(self)->add_code(code, from);
  };
  interpreters::ChainBuilder chain(memory, learnt_->told, {pass_code_on, add_frames, this});
  auto& [hint, gap] = learnt_->threads[thread];
  const std::span registers(stack.top.registers, stack.only_pc_and_sp ? 0 : kCpuAbi.register_count);
  walk_chain(interpreter,
             {0, thread == process_, stack.stack_address, stack.stack_address + stack.stack.size(),
              stack.top.pc, registers, hint},
             memory, chain);
  if (memory.has_failed()) hint = 0;
  gap = chain.summary.gap;
  block_indexes_.clear();
  blocks_ = {};
  return learnt_->decoder.decode(interpreter, chain.summary, frames_);
}

}  // namespace nfr::jfr
