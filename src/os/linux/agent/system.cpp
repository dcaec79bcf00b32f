// Threads, timers and signals as Linux has them.

#include "posix/agent/system.hpp"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <cstring>

#include "linux/agent/libc_variant.hpp"
#include "posix/agent/libc.hpp"

// Weak, so that the agent does not have to name the loader among its libraries.
extern "C" [[gnu::weak, gnu::visibility("default")]] void* __libc_stack_end;
extern "C" [[gnu::weak, gnu::visibility("default")]] void __tsan_init();
extern "C" [[gnu::weak, gnu::visibility("default")]] void __msan_init();

namespace nfr::agent_port {
namespace {

// The kernel keeps other mappings at least this far from the top of the main stack.
constexpr rlim_t kMainStackGap = rlim_t{128} << 20;

// A kernel states the size if a frame can be larger than this.
constexpr size_t kMaxUnstatedFrameSize = 5120;

constinit char g_executable[PATH_MAX];
constinit char g_arguments[4096];
constinit size_t g_arguments_size = 0;

Nanos to_nanos(timeval time) { return time.tv_sec * kSecond + time.tv_usec * kMicrosecond; }

void read_program() {
  // Without a loader base, the loader itself was run, and the program is its argument.
  if (getauxval(AT_BASE) == 0 ||
      readlinkat(AT_FDCWD, "/proc/self/exe", g_executable, sizeof g_executable - 1) <= 0) {
    const auto* path =
        getauxval(AT_BASE) == 0 ? program_invocation_name : reinterpret_cast<char*>(getauxval(AT_EXECFN));
    if (path != nullptr) std::strncpy(g_executable, path, sizeof g_executable - 1);
  }
  const int file = openat(AT_FDCWD, "/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
  if (file < 0) return;
  g_arguments_size = static_cast<size_t>(std::max<ssize_t>(0, read(file, g_arguments, sizeof g_arguments)));
  close(file);
}

}  // namespace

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
  user = to_nanos(usage.ru_utime);
  system = to_nanos(usage.ru_stime);
}

Nanos read_process_time() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return to_nanos(usage.ru_utime) + to_nanos(usage.ru_stime);
}

bool is_recorder_signal(const siginfo_t& info) {
  return info.si_signo == SIGURG && info.si_code == POLL_IN &&
         static_cast<uint32_t>(info.si_fd) + 1 == agent::recorder_timer_tag();
}

void find_main_stack(AgentThread& thread) {
  rlimit limit{};
  if (getrlimit(RLIMIT_STACK, &limit) != 0) return;
  // The entry point's frame ends here. Above it lie only the arguments and the environment.
  thread.stack_high = &__libc_stack_end != nullptr
                          ? reinterpret_cast<Address>(__libc_stack_end) + 2 * sizeof(Address)
                          : getauxval(AT_RANDOM) & ~(sizeof(Address) - 1);
  thread.stack_low = thread.stack_high - std::min(limit.rlim_cur, kMainStackGap);
}

int unused_signal() {
#ifdef SIGSTKFLT
  return SIGSTKFLT;
#else
  return SIGEMT;
#endif
}

// With it glibc has all threads change their user, and musl cancels one.
int reserved_signal() { return 33; }

int raised_signal_code() { return SI_TKILL; }

size_t signal_frame_size() {
  static constinit std::atomic<size_t> size;
  if (size == 0) {
    const ErrnoKeeper errno_keeper;
    const size_t stated = getauxval(AT_MINSIGSTKSZ);
    size = stated != 0 ? stated : kMaxUnstatedFrameSize;
  }
  return size;
}

void set_system_mask(const SystemMask& mask, SystemMask* old) {
  libc().syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, old, sizeof mask);
}

// SPARC wants the size as a fifth argument, and so refuses these.
bool get_system_action(int signal, SystemAction& action) {
  return libc().syscall(SYS_rt_sigaction, signal, nullptr, &action, sizeof(SystemMask), 0L) == 0;
}

bool set_system_action(int signal, const SystemAction& action) {
  return libc().syscall(SYS_rt_sigaction, signal, &action, nullptr, sizeof(SystemMask), 0L) == 0;
}

Timer create_thread_timer(ThreadId thread, int signal, void* tag) {
  constexpr unsigned kSchedulerClockOfThread = 6;
  const auto clock = static_cast<clockid_t>(~static_cast<unsigned>(thread) << 3 | kSchedulerClockOfThread);
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = signal;
  event.sigev_value.sival_ptr = tag;
  address_event(event, static_cast<pid_t>(thread));
  Timer timer = kNoTimer;
  return libc().syscall(SYS_timer_create, clock, &event, &timer) == 0 ? timer : kNoTimer;
}

void arm_timer(Timer timer, Nanos first, Nanos interval) {
  // The kernel's itimerspec, whatever time_t is.
  const long setting[] = {static_cast<long>(interval / kSecond), static_cast<long>(interval % kSecond),
                          static_cast<long>(first / kSecond), static_cast<long>(first % kSecond)};
  libc().syscall(SYS_timer_settime, timer, 0, setting, nullptr);
}

void delete_timer(Timer timer) { libc().syscall(SYS_timer_delete, timer); }

bool was_sent_to_thread(const siginfo_t& info) { return info.si_code == SI_TKILL; }

void send_again(const siginfo_t& info, bool to_this_thread) {
  const long process = getpid();
  const auto thread = static_cast<long>(current_thread_id());
  const long signal = info.si_signo;
  // The kernel lets a thread keep the sender's details only if it names itself. Naming a thread in
  // rt_sigqueueinfo still addresses the whole process.
  if (to_this_thread) {
    if (libc().syscall(SYS_rt_tgsigqueueinfo, process, thread, signal, &info) != 0) {
      libc().syscall(SYS_tgkill, process, thread, signal);
    }
  } else if (libc().syscall(SYS_rt_sigqueueinfo, thread, signal, &info) != 0) {
    libc().syscall(SYS_kill, process, signal);
  }
}

uint32_t resident_blocks(Address first, uint32_t count) {
  const auto page = static_cast<Address>(getpagesize());
  const Address start = first & ~(page - 1);
  // At a gap in the address space the call fails, but has told of the pages before it.
  unsigned char pages[33] = {1};
  if (may_make(Calls::kResidency))
    libc().syscall(SYS_mincore, start, first - start + count * kMemoryBlock, pages);
  uint32_t blocks = 0;
  for (uint32_t block = 0; block < count; block++)
    blocks |= (pages[(first - start + block * kMemoryBlock) / page] & 1U) << block;
  return blocks;
}

bool is_privileged() { return getauxval(AT_SECURE) != 0; }

bool has_signal_interceptor() { return __tsan_init != nullptr || __msan_init != nullptr; }

// A clone without flags is a fork that runs no fork handler and sends no signal when it ends.
bool run_as_orphan(void (*work)(const void*), const void* argument) {
  // A program that adopts orphans would get this one back.
  int adopts = 0;
  libc().prctl(PR_GET_CHILD_SUBREAPER, &adopts, 0, 0, 0);
  if (adopts != 0) libc().prctl(PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0);
  const long middle = libc().syscall(SYS_clone, 0, 0, 0, 0, 0);
  if (middle == 0) {
    if (libc().syscall(SYS_clone, 0, 0, 0, 0, 0) == 0) work(argument);
    _exit(EXIT_FAILURE);
  }
  while (middle > 0 && waitpid(static_cast<pid_t>(middle), nullptr, __WALL) < 0 && errno == EINTR) {
  }
  if (adopts != 0) libc().prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
  return middle > 0;
}

void describe_program(ProcessDescription& process) {
  if (!process.forked) read_program();
  process.executable = g_executable;
  process.arguments = g_arguments;
  process.arguments_size = g_arguments_size;
}

}  // namespace nfr::agent_port

// AddressSanitizer refuses to start behind a preloaded library unless told that it is harmless.
NFR_EXPORT const char* __asan_default_options() { return "verify_asan_link_order=0"; }
