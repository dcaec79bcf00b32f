#pragma once

#include "jfr/stacks/interpreted_code.hpp"
#include "unwind/stack_sample.hpp"

namespace nfr::jfr {

// Copies one process's interpreted frames from outside. One thread of the recorder uses it.
class RemoteChains {
 public:
  explicit RemoteChains(ProcessId process) : process_(process) {}

  // The thread must stand still from before `stack` was copied until this returns.
  Chain read(const interpreters::Interpreter& interpreter, ThreadId thread, const StackSample& stack);
  // As of the thread's last chain.
  interpreters::StackGap gap_of(ThreadId thread) const;

 private:
  // An object and its text mostly lie in one, and a small read is quicker than a page.
  static constexpr size_t kBlockSize = 1024;
  using Block = std::array<uint8_t, kBlockSize>;

  struct KnownThread {
    Address hint = 0;
    interpreters::StackGap gap{};
  };

  struct Learnt {
    Address code_start = 0;
    interpreters::ToldCodes told{};
    ChainDecoder decoder;
    HashMap<ThreadId, KnownThread> threads;
  };

  bool read_memory(Address from, uint8_t* to, size_t size);
  bool add_code(const interpreters::CodeSource& code, interpreters::Memory& memory);

  ProcessId process_;
  // Null until the process has an interpreter.
  std::unique_ptr<Learnt> learnt_;

  // Of the present walk.
  const interpreters::Interpreter* interpreter_ = nullptr;
  const StackSample* stack_ = nullptr;
  ThreadId thread_ = 0;
  HashMap<uint64_t, size_t> block_indexes_;
  std::vector<Block> blocks_;
  std::vector<interpreters::ChainFrame> frames_;
};

}  // namespace nfr::jfr
