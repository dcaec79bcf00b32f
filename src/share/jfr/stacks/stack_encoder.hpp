#pragma once

#include "jfr/process/process_table.hpp"
#include "symbols/kernel_symbols.hpp"
#include "unwind/walker.hpp"

namespace nfr::jfr {

// Names the frames of a stack and puts it into the open chunk's pools.
class StackEncoder {
 public:
  struct Stack {
    PoolKey key;
    bool truncated;
  };

  explicit StackEncoder(ChunkWriter& writer) : writer_(writer) {}

  size_t depth() const { return depth_; }
  void set_depth(size_t frames) { depth_ = frames; }
  void release_caches();

  // `time` is when the stack was copied. The kernel's frames come leaf first.
  Stack encode(RecordedProcess& process, Nanos time, const Walk& walk,
               std::span<const Address> kernel_frames = {});
  // For time whose stack cannot be seen: the label, below the root if that is known.
  Stack placeholder(std::string_view label, const ThreadRoot& root = {});
  // The function that holds the code, and the innermost one that is inlined there, if any.
  std::pair<PoolKey, PoolKey> methods_at(const Module& module, Address address) {
    const Frames& frames = of_module(module, address);
    return {frames.holder, frames.inlined};
  }

 private:
  // The frames at one address: more than one where calls were inlined.
  struct Frames {
    std::string bytes;
    size_t count = 0;
    PoolKey holder{};
    PoolKey inlined{};
  };

  void begin();
  const Frames& of_module(const Module& module, Address address);
  const Frames& of_kernel(Address pc);
  const Frames& of_generated_code(RecordedProcess& process, Nanos time, Address pc);

  ChunkWriter& writer_;
  size_t depth_ = 1;
  std::optional<KernelSymbols> kernel_symbols_;
  // By module id, which is 0 for the kernel, and address in the file; for one chunk, like the keys in them.
  HashMap<std::pair<uint64_t, uint64_t>, Frames> known_ = dense_map<decltype(known_)>();
  uint64_t known_chunk_ = 0;
  Frames generated_;
  std::string stack_;
};

}  // namespace nfr::jfr
