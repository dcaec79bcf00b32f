#include "runtime/host/crash_protection.hpp"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>

#include <atomic>

namespace nfr {
namespace {

// Initial-exec, since the other models may allocate on first use.
[[gnu::tls_model("initial-exec")]] constinit thread_local sigjmp_buf* t_resume = nullptr;

}  // namespace

bool ThreadCrashProtection::call(void (*work)(void*), void* argument) {
  sigjmp_buf* const outer = t_resume;
  sigjmp_buf resume;
  // Saving the signal mask would cost every call a system call, so the fault path restores it.
  if (sigsetjmp(resume, 0) != 0) {
    t_resume = outer;
    return false;
  }
  t_resume = &resume;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  work(argument);
  std::atomic_signal_fence(std::memory_order_seq_cst);
  t_resume = outer;
  return true;
}

void ThreadCrashProtection::check_crash_protection() {
  if (t_resume == nullptr) return;
  sigset_t faults;
  sigemptyset(&faults);
  sigaddset(&faults, SIGSEGV);
  sigaddset(&faults, SIGBUS);
  pthread_sigmask(SIG_UNBLOCK, &faults, nullptr);
  siglongjmp(*t_resume, 1);
}

}  // namespace nfr
