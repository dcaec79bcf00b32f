#include "runtime/host/crash_protection.hpp"

#include "windows/system.hpp"

namespace nfr {
namespace {

// The compiler's own kind. The C library's longjmp would unwind frames that may be damaged.
using JumpBuffer = void* [5];

// Holds the innermost call's buffer. A thread_local would allocate when a fault first reads it.
const DWORD g_jump_slot = TlsAlloc();

// Jumping straight out of a vectored handler would leave the system's list of them in use. So the thread
// goes on as if the faulting instruction had been a call.
LONG WINAPI leave_protected_work(EXCEPTION_POINTERS* exception) {
  constexpr DWORD64 kHomeSpaceAndReturnAddress = 40;
  const DWORD code = exception->ExceptionRecord->ExceptionCode;
  if ((code != EXCEPTION_ACCESS_VIOLATION && code != EXCEPTION_IN_PAGE_ERROR) ||
      TlsGetValue(g_jump_slot) == nullptr)
    return EXCEPTION_CONTINUE_SEARCH;
  CONTEXT& context = *exception->ContextRecord;
  context.Rsp = (context.Rsp & ~DWORD64{15}) - kHomeSpaceAndReturnAddress;
  context.Rip = reinterpret_cast<DWORD64>(&ThreadCrashProtection::check_crash_protection);
  return EXCEPTION_CONTINUE_EXECUTION;
}

}  // namespace

bool ThreadCrashProtection::call(void (*work)(void*), void* argument) {
  static const bool has_handler =
      g_jump_slot != TLS_OUT_OF_INDEXES && AddVectoredExceptionHandler(1, leave_protected_work) != nullptr;
  if (!has_handler) return false;
  JumpBuffer buffer;
  void* volatile outer = TlsGetValue(g_jump_slot);
  volatile bool has_finished = false;
  if (__builtin_setjmp(buffer) == 0) {
    TlsSetValue(g_jump_slot, buffer);
    work(argument);
    has_finished = true;
  }
  TlsSetValue(g_jump_slot, outer);
  return has_finished;
}

[[gnu::noinline]] void ThreadCrashProtection::check_crash_protection() {
  if (void* buffer = TlsGetValue(g_jump_slot)) __builtin_longjmp(static_cast<void**>(buffer), 1);
}

}  // namespace nfr
