#include "posix/agent/thread_facts.hpp"

#include <pthread_np.h>
#include <sys/resource.h>

#include "posix/agent/system.hpp"
#include "posix/system_records.hpp"

namespace nfr::agent_port {

ThreadId current_thread_id() { return pthread_getthreadid_np(); }

ThreadId thread_id_of(pthread_t thread) {
  return pthread_equal(thread, pthread_self()) != 0 ? current_thread_id() : 0;
}

void read_thread_name(char (&name)[16]) {
  if (pthread_getname_np(pthread_self(), name, sizeof name) != 0) name[0] = '\0';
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

void direct_at_calling_thread(sigevent& event) {
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_notify_thread_id = pthread_getthreadid_np();
}

}  // namespace nfr::agent_port
