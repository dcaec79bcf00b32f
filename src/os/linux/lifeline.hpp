#pragma once

// A word of shared memory that the kernel marks when this process dies, however it dies. It is a robust
// futex. The C library's robust mutex will not do, since it keeps its list where the other side can write.

#include <linux/futex.h>

#include <cstdint>

namespace nfr::os {

// It lies in private memory, at the same distance from its word as every other lifeline does. One thread,
// which lives as long as the process, ties and destroys them all.
class Lifeline {
 public:
  Lifeline() = default;
  Lifeline(const Lifeline&) = delete;
  ~Lifeline();

  // The word is no longer 0 afterwards, even where the kernel will not mark it: under an emulator, or beyond
  // its limit of 2,048.
  void tie(uint32_t* word);

 private:
  robust_list link_{};
  robust_list* previous_ = nullptr;
};

}  // namespace nfr::os
