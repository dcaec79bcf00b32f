// Spins on the cycle counter at a given stack depth, and reports each time that it was kept from running.
//
// Usage: spinner DEPTH CPU_SECONDS [EMPTY_HANDLER_INTERVAL_NS]
// Prints JSON: {"signals": N, "ticks": N, "gaps": [[END_NS, LENGTH_NS, HOLDS_TICK], ...]}.

#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum { kMaxGaps = 1 << 16, kMinGapNanos = 1000, kSecond = 1000000000 };

// Linux's clock of this thread's user and system time. It advances only when a tick interrupts the thread.
static const clockid_t kTickedThreadClock = -4;

typedef struct {
  int64_t end;
  int64_t cycles;
  bool holds_tick;
} Gap;

static Gap g_gaps[kMaxGaps];
static int g_gap_count;
static int g_ticks;
static double g_cycles_per_nano;
static volatile sig_atomic_t g_signals;

static int64_t nanos(clockid_t clock) {
  struct timespec now;
  if (clock_gettime(clock, &now) != 0) abort();
  return (int64_t)now.tv_sec * kSecond + now.tv_nsec;
}

static inline int64_t cycles(void) {
#ifdef __x86_64__
  return (int64_t)__builtin_ia32_rdtsc();
#else
  return nanos(CLOCK_MONOTONIC);
#endif
}

// A tick does not cost the same on every processor, so all runs use the same one.
static void stay_on_last_processor(void) {
  cpu_set_t processors;
  if (sched_getaffinity(0, sizeof processors, &processors) != 0) abort();
  for (int number = 0; CPU_COUNT(&processors) > 1; number++) CPU_CLR(number, &processors);
  if (sched_setaffinity(0, sizeof processors, &processors) != 0) abort();
}

static void calibrate(void) {
  const int64_t first_nanos = nanos(CLOCK_MONOTONIC);
  const int64_t first_cycles = cycles();
  while (nanos(CLOCK_MONOTONIC) - first_nanos < kSecond / 50) continue;
  g_cycles_per_nano = (double)(cycles() - first_cycles) / (double)(nanos(CLOCK_MONOTONIC) - first_nanos);
}

static long context_switches(void) {
  struct rusage usage;
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nvcsw + usage.ru_nivcsw;
}

static int64_t spin_until_gap(int64_t shortest) {
  for (int64_t before = cycles();;) {
    const int64_t now = cycles();
    if (now - before >= shortest) return now - before;
    before = now;
  }
}

__attribute__((noinline)) static void log_gaps(int64_t cpu_nanos) {
  const int64_t shortest = (int64_t)(kMinGapNanos * g_cycles_per_nano);
  const int64_t last = nanos(kTickedThreadClock) + cpu_nanos;
  for (int64_t ticked = 0; ticked < last && g_gap_count < kMaxGaps;) {
    const long switches = context_switches();
    const int64_t ticked_before = nanos(kTickedThreadClock);
    const int64_t length = spin_until_gap(shortest);
    const int64_t end = nanos(CLOCK_MONOTONIC);
    ticked = nanos(kTickedThreadClock);
    g_ticks += ticked != ticked_before;
    if (context_switches() == switches) g_gaps[g_gap_count++] = (Gap){end, length, ticked != ticked_before};
  }
}

// With its return address and padding, a frame takes 80 bytes.
__attribute__((noinline)) static void descend(long depth, int64_t cpu_nanos) {
  char locals[64];
  if (depth > 1) {
    descend(depth - 1, cpu_nanos);
  } else {
    log_gaps(cpu_nanos);
  }
  __asm__ volatile("" : : "r"(locals) : "memory");
}

static void count_signal(int number, siginfo_t* info, void* context) {
  (void)number, (void)info, (void)context;
  g_signals = g_signals + 1;
}

// The same timer, signal and kind of stack as the agent's.
static bool start_empty_handler(long interval) {
  static char memory[1 << 16];
  const stack_t stack = {.ss_sp = memory, .ss_size = sizeof memory};
  const struct sigaction action = {.sa_sigaction = count_signal,
                                   .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
  struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGURG};
  event._sigev_un._tid = gettid();
  const struct timespec period = {interval / kSecond, interval % kSecond};
  const struct itimerspec setting = {period, period};
  timer_t timer;
  return sigaltstack(&stack, NULL) == 0 && sigaction(SIGURG, &action, NULL) == 0 &&
         timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0 &&
         timer_settime(timer, 0, &setting, NULL) == 0;
}

int main(int argc, char** argv) {
  if (argc < 3) {
    fputs("Usage: spinner DEPTH CPU_SECONDS [EMPTY_HANDLER_INTERVAL_NS]\n", stderr);
    return 2;
  }
  stay_on_last_processor();
  calibrate();
  if (argc > 3 && !start_empty_handler(strtol(argv[3], NULL, 10))) {
    perror("spinner: cannot start the timer");
    return 1;
  }
  descend(strtol(argv[1], NULL, 10), (int64_t)(strtod(argv[2], NULL) * kSecond));

  printf("{\"signals\": %d, \"ticks\": %d, \"gaps\": [", (int)g_signals, g_ticks);
  for (int i = 0; i < g_gap_count; i++) {
    printf("%s[%lld, %.0f, %d]", i == 0 ? "" : ", ", (long long)g_gaps[i].end,
           (double)g_gaps[i].cycles / g_cycles_per_nano, g_gaps[i].holds_tick);
  }
  puts("]}");
  return 0;
}
