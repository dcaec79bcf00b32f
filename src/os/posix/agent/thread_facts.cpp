// POSIX gives a thread neither a number nor a name, and does not split its time.

#include "posix/agent/thread_facts.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <cstring>

#include "posix/agent/system.hpp"
#include "posix/system_records.hpp"

namespace nfr::agent_port {
namespace {

// A further thread's id reads as that of its process and then its own number.
constexpr ThreadId kIdsOfProcess = 1'000'000;

struct NumberedThread {
  pid_t process;
  ThreadId id;
};
[[gnu::tls_model("initial-exec")]] constinit thread_local NumberedThread t_numbered{};
constinit std::atomic<pid_t> g_numbered_process;
constinit std::atomic<unsigned> g_thread_count;

}  // namespace

ThreadId current_thread_id() {
  const pid_t process = getpid();
  if (t_numbered.process != process) {
    const bool is_first = g_numbered_process.exchange(process) != process;
    t_numbered = {process, is_first ? process : process * kIdsOfProcess + ++g_thread_count};
  }
  return t_numbered.id;
}

ThreadId thread_id_of(pthread_t thread) {
  return pthread_equal(thread, pthread_self()) != 0 ? current_thread_id() : 0;
}

void read_thread_name(char (&name)[16]) {
  ProcessDescription process{};
  process.forked = true;
  describe_program(process);
  const char* slash = std::strrchr(process.executable, '/');
  std::strncpy(name, slash != nullptr ? slash + 1 : process.executable, sizeof name - 1);
  name[sizeof name - 1] = '\0';
}

void read_thread_times(Nanos& user, Nanos& system) {
  timespec used{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  user = used.tv_sec * kSecond + used.tv_nsec;
  system = 0;
}

Nanos read_process_time() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return os::to_nanos(usage.ru_utime) + os::to_nanos(usage.ru_stime);
}

void direct_at_calling_thread(sigevent& event) { event.sigev_notify = SIGEV_SIGNAL; }

}  // namespace nfr::agent_port
