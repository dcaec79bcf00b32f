#include "runtime/process/thread_probe.hpp"

#include <gtest/gtest.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/process/inspection.hpp"

namespace nfr::os {
namespace {

class ProbedChild : public testing::Test {
 protected:
  void SetUp() override {
    child_ = fork();
    ASSERT_GE(child_, 0);
    while (child_ == 0) pause();
  }

  void TearDown() override {
    if (child_ <= 0) return;
    kill(child_, SIGKILL);
    waitpid(child_, nullptr, 0);
  }

  ThreadState state() const { return (*probe_thread(child_, child_))->state(); }

  // As a process sees it that is not the tracer.
  ThreadState state_for_another() const {
    const pid_t other = fork();
    if (other == 0) _exit(static_cast<int>(state()));
    int status = 0;
    EXPECT_EQ(waitpid(other, &status, 0), other);
    return static_cast<ThreadState>(WEXITSTATUS(status));
  }

  pid_t child_ = -1;
};

TEST_F(ProbedChild, IsStoppedByASignal) {
  kill(child_, SIGSTOP);
  ASSERT_EQ(waitpid(child_, nullptr, WUNTRACED), child_);
  EXPECT_EQ(state(), ThreadState::kStopped);
}

TEST_F(ProbedChild, IsStoppedByATracerUnlessThatIsTheRecorder) {
  if (ptrace(PTRACE_SEIZE, child_, 0, 0) != 0) GTEST_SKIP() << "this machine denies ptrace";
  ptrace(PTRACE_INTERRUPT, child_, 0, 0);
  ASSERT_EQ(waitpid(child_, nullptr, 0), child_);
  EXPECT_EQ(state(), ThreadState::kRunning);
  EXPECT_EQ(state_for_another(), ThreadState::kStopped);
}

}  // namespace
}  // namespace nfr::os
