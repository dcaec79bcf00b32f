#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "posix/agent/libc.hpp"
#include "posix/agent/system.hpp"
#include "posix/system_records.hpp"

namespace nfr::agent_port {

ThreadId current_thread_id() { return libc().syscall(SYS_gettid); }

// The kernel's name for a thread's CPU clock holds its id, and the C library makes it without a call.
ThreadId thread_id_of(pthread_t thread) {
  clockid_t clock = 0;
  if (libc().pthread_getcpuclockid == nullptr) return 0;
  return libc().pthread_getcpuclockid(thread, &clock) == 0 ? ~(clock >> 3) : 0;
}

void read_thread_name(char (&name)[16]) {
  if (libc().prctl(PR_GET_NAME, name, 0, 0, 0) != 0) name[0] = '\0';
}

void read_thread_times(Nanos& user, Nanos& system) {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  user = os::to_nanos(usage.ru_utime);
  system = os::to_nanos(usage.ru_stime);
}

Nanos read_process_time() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return os::to_nanos(usage.ru_utime) + os::to_nanos(usage.ru_stime);
}

}  // namespace nfr::agent_port
