// The interfaces that need a real signal or a real context.

#include <gtest/gtest.h>
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <thread>

#include "runtime/cpu/top_frame.hpp"
#include "runtime/host/crash_protection.hpp"

namespace nfr {
namespace {

// Stands in for the agent's fault handler. A fault outside protection opens the page and goes on.
class CrashProtection : public testing::Test {
 protected:
  void SetUp() override {
    page = mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ASSERT_NE(page, MAP_FAILED);
    unprotected_faults = 0;
    struct sigaction action {};
    action.sa_handler = [](int) {
      ThreadCrashProtection::check_crash_protection();
      unprotected_faults++;
      mprotect(page, 1, PROT_READ);
    };
    sigaction(SIGSEGV, &action, &earlier_);
  }

  void TearDown() override {
    sigaction(SIGSEGV, &earlier_, nullptr);
    munmap(page, 1);
  }

  static void fault() { [[maybe_unused]] const char byte = *static_cast<volatile char*>(page); }

  static inline void* page = nullptr;
  static inline std::atomic<int> unprotected_faults = 0;

 private:
  struct sigaction earlier_ {};
};

TEST_F(CrashProtection, EveryFaultBecomesFalse) {
  for (int i = 0; i < 3; i++) EXPECT_FALSE(ThreadCrashProtection::call([] { fault(); }));
  EXPECT_EQ(unprotected_faults, 0);
}

TEST_F(CrashProtection, AnInnerCallHandsProtectionBack) {
  bool inner_failed = false;
  EXPECT_FALSE(ThreadCrashProtection::call([&] {
    inner_failed = !ThreadCrashProtection::call([] { fault(); });
    fault();
  }));
  EXPECT_TRUE(inner_failed);
}

TEST_F(CrashProtection, AFaultAfterwardsIsTheProgramsOwn) {
  EXPECT_FALSE(ThreadCrashProtection::call([] { fault(); }));
  fault();
  EXPECT_EQ(unprotected_faults, 1);
}

TEST_F(CrashProtection, AnotherThreadIsNotCovered) {
  EXPECT_TRUE(ThreadCrashProtection::call([] { std::thread(fault).join(); }));
  EXPECT_EQ(unprotected_faults, 1);
}

[[gnu::noinline]] Address capture(ucontext_t& context) {
  getcontext(&context);
  return reinterpret_cast<Address>(__builtin_frame_address(0));
}

TEST(TopFrame, HasTheRegistersByDwarfNumber) {
  ucontext_t context{};
  const Address frame = capture(context);
  Frame top{};
  ASSERT_TRUE(pd_get_top_frame_for_profiling({&context}, top));
  EXPECT_LT(top.pc - reinterpret_cast<Address>(&capture), 512U);
  EXPECT_EQ(top.registers[kCpuAbi.frame_pointer], frame);
  EXPECT_LT(frame - top.registers[kCpuAbi.stack_pointer], 512U);
}

}  // namespace
}  // namespace nfr
