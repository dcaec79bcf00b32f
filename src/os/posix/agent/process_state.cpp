// Starts the agent in a new program and in each forked child.

#include "posix/agent/process_state.hpp"

#include <unistd.h>

#include <climits>
#include <cstdlib>
#include <cstring>

#include "posix/agent/environment.hpp"
#include "posix/agent/libc.hpp"
#include "posix/agent/recorder_start.hpp"
#include "posix/agent/recorder_timers.hpp"
#include "posix/agent/signal_actions.hpp"
#include "posix/agent/system.hpp"
#include "posix/agent/threads.hpp"
#include "posix/agent_address.hpp"
#include "runtime/agent/event_port.hpp"
#include "runtime/agent/hook_port.hpp"
#include "runtime/machine/clock.hpp"

namespace nfr::agent_port {
namespace {

constexpr Nanos kMaxExitWait = 2 * kSecond;

constinit ExchangedFlag g_started;
constinit char g_address[256];
constinit bool g_running = false;
constinit pid_t g_process = 0;
constinit pid_t g_recorder_starter = 0;

bool join_recording(bool forked, Nanos first_interval) {
  // Static, since a thread with a tiny stack may fork. Only one thread exists, or one starts the agent.
  static char directory[PATH_MAX];
  if (getcwd(directory, sizeof directory) == nullptr) directory[0] = '\0';
  ProcessDescription process{};
  process.process = g_process;
  process.parent = getppid();
  process.forked = forked;
  process.directory = directory;
  describe_program(process);
  return agent::on_process_start(process, first_interval);
}

void before_fork() {
  if (may_make(Calls::kProcesses) && owns_agent_state()) agent::before_fork();
}

void after_fork_in_child() {
  const ErrnoKeeper errno_keeper;
  if (may_make(Calls::kSignals)) g_process = getpid();
  const bool recording =
      may_make(Calls::kProcesses) && !agent::leave_out_this_fork() && join_recording(true, 0);
  if (!recording) agent::on_fork_without_recording();
  restart_threads_in_child();
  if (!recording) return;
  invite_recorder_timers();
  agent::start_hooks();
}

// Newer headers turn strtoll into a function that older C libraries lack.
Nanos leading_number(const char* text) {
  uint64_t number = 0;
  for (; *text >= '0' && *text <= '9'; text++) number = 10 * number + static_cast<uint64_t>(*text - '0');
  return static_cast<Nanos>(number);
}

void join(const char* address) {
  constexpr size_t kIntervalOffset = 2 * size_t{os::kAgentTokenSize + 1};
  if (std::strlen(address) <= kIntervalOffset || std::strlen(address) >= sizeof g_address) return;
  std::memcpy(g_address, address, std::strlen(address) + 1);
  if (has_signal_interceptor()) return agent::announce_events();
  g_process = getpid();
  g_running = true;
  if (std::strstr(address + kIntervalOffset, os::kWithoutMincore) != nullptr) forbid(Calls::kResidency);
  agent::prepare_hooks(address + kIntervalOffset);
  if (!join_recording(false, leading_number(address + kIntervalOffset))) {
    g_running = false;
    return;
  }
  note_startup_modules();
  install_signal_handlers();
  pthread_atfork(before_fork, nullptr, after_fork_in_child);
  start_first_thread();
  invite_recorder_timers();
  agent::on_program_loaded();
  agent::announce_events();
  agent::start_hooks();
}

// So that a dump on exit exists when the program has ended, and survives the end of a container.
void wait_for_last_dump(std::optional<int> status) {
  if (!may_make(Calls::kProcesses) || getpid() != g_recorder_starter || !agent::is_recording()) return;
  agent::on_exit(status);
  if (!wake_recorder()) return;
  const timespec nap{0, kMillisecond};
  for (const Nanos end = os::monotonic_time() + kMaxExitWait;
       agent::is_recording() && os::monotonic_time() < end;) {
    clock_nanosleep(CLOCK_MONOTONIC, 0, &nap, nullptr);
  }
}

void join_new_recorder(const char* options, std::span<const char* const> flags) {
  char address[sizeof g_address] = {};
  start_recorder(options, flags, g_running, address);
  if (g_running) return;
  join(address);
  if (!g_running) return;
  g_recorder_starter = getpid();
  extend_invitation();
  call_on_exit(wait_for_last_dump);
}

[[gnu::constructor]] void start_when_loaded() {
  start_agent();
  const ErrnoKeeper errno_keeper;
  if (!is_privileged() && agent_library() != nullptr) answer_to_plain_name();
}

}  // namespace

const char* recorder_address() { return g_running ? g_address : nullptr; }

const char* invitation() { return g_address[0] != '\0' ? g_address : nullptr; }

bool owns_agent_state() { return !may_make(Calls::kSignals) || getpid() == g_process; }

void start_agent() {
  if (environ == nullptr || g_started.exchange(true)) return;
  const ErrnoKeeper errno_keeper;
  libc();
  if (is_privileged() || agent_library() == nullptr) return;
  if (const char* address = take_invitation()) {
    join(address);
  } else if (const char* options = options_entry()) {
    join_new_recorder(options, {});
  }
}

void start_recordings(std::span<const char* const> flags) {
  start_agent();
  const ErrnoKeeper errno_keeper;
  if (!is_privileged() && agent_library() != nullptr) join_new_recorder(nullptr, flags);
}

}  // namespace nfr::agent_port
