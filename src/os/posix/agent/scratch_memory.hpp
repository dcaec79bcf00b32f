#pragma once

#include <cstddef>

namespace nfr::agent_port {

// Memory for the length of one call, where the stack may be small and malloc unsafe, as after vfork.
class ScratchMemory {
 public:
  explicit ScratchMemory(size_t size);
  ScratchMemory(const ScratchMemory&) = delete;
  ~ScratchMemory();

  // Null on failure, or for no bytes.
  void* get() const { return start_; }
  void keep() { start_ = nullptr; }

  // A child of vfork that has run a program leaves its memory behind in the parent's thread.
  static void free_leftover();

 private:
  void* start_ = nullptr;
  size_t size_;
};

}  // namespace nfr::agent_port
