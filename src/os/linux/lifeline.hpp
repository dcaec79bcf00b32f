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

  // The word stays 0 if the kernel would not mark it.
  void tie(uint32_t* word);

 private:
  robust_list link_{};
  robust_list* previous_ = nullptr;
};

}  // namespace nfr::os
