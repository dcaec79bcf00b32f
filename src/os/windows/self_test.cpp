#include "runtime/host/self_test.hpp"

#include <thread>

#include "runtime/host/helper_thread.hpp"
#include "windows/thread_context.hpp"

namespace nfr::os {

Status interrupt_self(const std::function<void(const ThreadContext&)>& visit) {
  const Handle self =
      open_thread(GetCurrentProcessId(), GetCurrentThreadId(), THREAD_SUSPEND_RESUME | THREAD_GET_CONTEXT);
  const Handle waiting(CreateEventW(nullptr, TRUE, FALSE, nullptr));
  const Handle visited(CreateEventW(nullptr, TRUE, FALSE, nullptr));
  if (!self || !waiting || !visited) return windows_error();
  DWORD error = ERROR_SUCCESS;
  std::thread sampler;
  Status started = start_helper_thread(sampler, "nfr-self-test", [&] {
    // By then the other thread is inside the system's library, and holds no lock.
    WaitForSingleObject(waiting.get(), INFINITE);
    CONTEXT context{};
    context.ContextFlags = kUnwindingRegisters;
    if (SuspendThread(self.get()) != static_cast<DWORD>(-1) && GetThreadContext(self.get(), &context)) {
      visit({&context});
    } else {
      error = GetLastError();
    }
    ResumeThread(self.get());
    SetEvent(visited.get());
  });
  if (!started) return started;
  SignalObjectAndWait(waiting.get(), visited.get(), INFINITE, FALSE);
  sampler.join();
  return error == ERROR_SUCCESS ? Status() : windows_error(error);
}

// ThreadCrashProtection brings its own handler.
Status with_fault_handler(const std::function<void()>& work) {
  work();
  return {};
}

}  // namespace nfr::os
