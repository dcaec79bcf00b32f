// Starts the agent in a new program and in each forked child.

#include "posix/agent/process_state.hpp"

#include <unistd.h>

#include <atomic>
#include <climits>
#include <cstdlib>
#include <cstring>

#include "posix/agent/environment.hpp"
#include "posix/agent/libc.hpp"
#include "posix/agent/signal_actions.hpp"
#include "posix/agent/system.hpp"
#include "posix/agent/threads.hpp"
#include "posix/agent_address.hpp"

namespace nfr::agent_port {
namespace {

constinit std::atomic<bool> g_started;
constinit char g_address[96];
constinit bool g_running = false;
constinit pid_t g_process = 0;

bool join_recording(bool forked, Nanos first_interval) {
  // Static, since a thread with a tiny stack may fork. Only one thread exists, or one starts the agent.
  static char directory[PATH_MAX];
  if (getcwd(directory, sizeof directory) == nullptr) directory[0] = '\0';
  ProcessDescription process{};
  process.parent = getppid();
  process.forked = forked;
  process.directory = directory;
  describe_program(process);
  return agent::on_process_start(process, first_interval);
}

void after_fork_in_child() {
  const ErrnoKeeper errno_keeper;
  if (may_make(Calls::signals)) g_process = getpid();
  const bool recording = may_make(Calls::processes) && join_recording(true, 0);
  if (!recording) agent::on_fork_without_recording();
  restart_threads_in_child();
}

[[gnu::constructor]] void start_when_loaded() { start_agent(); }

}  // namespace

const char* recorder_address() { return g_running ? g_address : nullptr; }

bool owns_agent_state() { return !may_make(Calls::signals) || getpid() == g_process; }

void start_agent() {
  if (environ == nullptr || g_started.exchange(true)) return;
  const ErrnoKeeper errno_keeper;
  libc();
  constexpr size_t kIntervalOffset = 2 * size_t{os::kAgentTokenSize + 1};
  const char* address = take_invitation();
  if (address == nullptr || std::strlen(address) <= kIntervalOffset ||
      std::strlen(address) >= sizeof g_address) {
    return;
  }
  std::memcpy(g_address, address, std::strlen(address));
  g_process = getpid();
  g_running = true;
  if (!join_recording(false, std::strtoll(address + kIntervalOffset, nullptr, 10))) {
    g_running = false;
    return;
  }
  note_startup_modules();
  install_signal_handlers();
  pthread_atfork(nullptr, nullptr, after_fork_in_child);
  start_first_thread();
  agent::on_program_loaded();
}

}  // namespace nfr::agent_port
