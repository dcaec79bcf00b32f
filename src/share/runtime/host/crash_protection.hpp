#pragma once

namespace nfr {

// Turns a memory fault into a return value. Safe in a signal handler.
class ThreadCrashProtection {
 public:
  // Runs `work`, and returns false if it faulted. A fault abandons it on the spot, so it must hold
  // no lock and own nothing. A port without protection returns false and does not run it.
  template <typename Work>
  static bool call(Work work) {
    return call([](void* pointer) { (*static_cast<Work*>(pointer))(); }, &work);
  }

  // The process's fault handler calls this first. It does not return if the fault is inside call().
  static void check_crash_protection();

 private:
  static bool call(void (*work)(void*), void* argument);
};

}  // namespace nfr
