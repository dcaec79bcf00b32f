#include "linux/lifeline.hpp"

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <span>

namespace nfr::os {
namespace {

struct TiedWord {
  Lifeline lifeline;
  uint32_t word = 0;
};

// An agent takes a word that stays 0 for a recorder that has died before it took the ring.
TEST(Lifeline, IsCutByDeathAndIsTakenEvenBeyondTheKernelsLimit) {
  constexpr size_t kCount = ROBUST_LIST_LIMIT + 1;
  constexpr size_t kSize = kCount * sizeof(TiedWord);
  void* memory = mmap(nullptr, kSize, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(memory, MAP_FAILED);
  const std::span words(static_cast<TiedWord*>(memory), kCount);
  const pid_t recorder = fork();
  if (recorder == 0) {
    for (TiedWord& tied : words) tied.lifeline.tie(&tied.word);
    raise(SIGKILL);
  }
  ASSERT_EQ(waitpid(recorder, nullptr, 0), recorder);
  EXPECT_NE(words.front().word & FUTEX_OWNER_DIED, 0U);
  EXPECT_NE(words.back().word, 0U);
  EXPECT_EQ(words.back().word & FUTEX_OWNER_DIED, 0U);
  munmap(memory, kSize);
}

}  // namespace
}  // namespace nfr::os
