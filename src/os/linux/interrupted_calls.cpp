#include "linux/interrupted_calls.hpp"

#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include <cerrno>

#include "linux/procfs.hpp"

namespace nfr::os {
namespace {

// No call transfers more.
constexpr Address kMaxTransfer = 1 << 30;
constexpr size_t kMaxRemembered = 4096;

Nanos cpu_time_of(pid_t process, pid_t thread) {
  const auto activity = parse_thread_activity(read_system_file(task_path(process, thread, "schedstat")));
  return activity ? activity->cpu : kForever;
}

// For a read of zeros or random bytes that was cut short: ample time to read them all anew. Otherwise 0.
Nanos time_to_read_again(pid_t process, pid_t thread, const StoppedThread& stopped) {
  constexpr Nanos kPerZero = 2;
  constexpr Nanos kPerRandomByte = 10;
  const bool is_random = stopped.call == SYS_getrandom;
  const Address wanted = stopped.arguments[is_random ? 1 : 2];
  // These calls look for a signal after each page.
  if (stopped.result <= 0 || stopped.result % 4096 != 0 || static_cast<Address>(stopped.result) >= wanted ||
      wanted > kMaxTransfer) {
    return 0;
  }
  if (is_random) return static_cast<Nanos>(wanted) * kPerRandomByte;
  struct stat file {};
  const std::string path =
      task_path(process, thread, "fd/" + std::to_string(static_cast<int>(stopped.arguments[0])));
  constexpr unsigned kMemoryDevices = 1;
  if ((stopped.call != SYS_read && stopped.call != SYS_pread64) || stat(path.c_str(), &file) != 0 ||
      !S_ISCHR(file.st_mode) || major(file.st_rdev) != kMemoryDevices) {
    return 0;
  }
  // /dev/zero, /dev/full, /dev/random and /dev/urandom.
  const unsigned device = minor(file.st_rdev);
  return static_cast<Nanos>(wanted) * (device == 5 || device == 7   ? kPerZero
                                       : device == 8 || device == 9 ? kPerRandomByte
                                                                    : 0);
}

}  // namespace

bool was_waiting(const StoppedThread& stopped) {
  return stopped.result == -EINTR || (stopped.result <= -512 && stopped.result >= -516);
}

void InterruptedCalls::mend(pid_t process, pid_t thread, const StoppedThread& stopped) {
  if (stopped.call < 0) return;
  if (stopped.result == -EINTR) {
    // Any other call that fails so has had no effect.
    if (stopped.call != SYS_close && stopped.call != SYS_rt_sigreturn)
      pd_repeat_call(thread, stopped, Repeat::kUnlessHandled);
    return;
  }
  const Nanos needed = time_to_read_again(process, thread, stopped);
  const Nanos used = needed > 0 ? cpu_time_of(process, thread) : kForever;
  if (used == kForever || !pd_repeat_call(thread, stopped, Repeat::kAlways)) return;
  if (undisturbed_until_.size() == kMaxRemembered) undisturbed_until_.clear();
  undisturbed_until_[thread] = used + needed;
}

bool InterruptedCalls::may_stop(pid_t process, pid_t thread) {
  const auto found = undisturbed_until_.find(thread);
  if (found == undisturbed_until_.end()) return true;
  if (cpu_time_of(process, thread) < found->second) return false;
  undisturbed_until_.erase(found);
  return true;
}

}  // namespace nfr::os
