#include "runtime/host/self_test.hpp"

#include <signal.h>

#include "runtime/file.hpp"
#include "runtime/host/crash_protection.hpp"

namespace nfr::os {
namespace {

// A handler is given nothing else.
const std::function<void(const ThreadContext&)>* g_visit = nullptr;

class TemporaryHandler {
 public:
  TemporaryHandler(int signal, void (*handler)(int, siginfo_t*, void*)) : signal_(signal) {
    struct sigaction action {};
    action.sa_sigaction = handler;
    action.sa_flags = SA_SIGINFO;
    sigaction(signal, &action, &action_before_);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal);
    pthread_sigmask(SIG_UNBLOCK, &only, &mask_before_);
  }
  TemporaryHandler(const TemporaryHandler&) = delete;
  ~TemporaryHandler() {
    pthread_sigmask(SIG_SETMASK, &mask_before_, nullptr);
    sigaction(signal_, &action_before_, nullptr);
  }

 private:
  int signal_;
  struct sigaction action_before_ {};
  sigset_t mask_before_{};
};

void on_fault(int number, siginfo_t*, void*) {
  ThreadCrashProtection::check_crash_protection();
  signal(number, SIG_DFL);
}

}  // namespace

Status interrupt_self(const std::function<void(const ThreadContext&)>& visit) {
  g_visit = &visit;
  const TemporaryHandler handler(SIGUSR2,
                                 [](int, siginfo_t*, void* context) { (*g_visit)(ThreadContext{context}); });
  return raise(SIGUSR2) == 0 ? Status() : last_system_error();
}

Status with_fault_handler(const std::function<void()>& work) {
  const TemporaryHandler on_bad_address(SIGSEGV, on_fault);
  const TemporaryHandler on_bad_page(SIGBUS, on_fault);
  work();
  return {};
}

}  // namespace nfr::os
