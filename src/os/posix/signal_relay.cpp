#include "posix/signal_relay.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <cerrno>
#include <set>

#include "posix/channels.hpp"
#include "posix/own_process.hpp"
#include "posix/signal_queue.hpp"
#include "runtime/file.hpp"

namespace nfr::os {
namespace {

constexpr int kWitnessTimeoutMs = 500;

struct Received {
  int signal;
  int code;
  pid_t sender;
  sigval value;
};

// A handler is given nothing else.
int g_collector = -1;

void collect(int signal, siginfo_t* info, void*) {
  const int saved_errno = errno;
  const Received received{signal, info->si_code, info->si_pid, info->si_value};
  [[maybe_unused]] const ssize_t written = write(g_collector, &received, sizeof received);
  errno = saved_errno;
}

// The faults keep their meaning for this process.
bool is_relayed(int signal) {
  for (const int own : {SIGKILL, SIGSTOP, SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS}) {
    if (signal == own) return false;
  }
  return true;
}

// What this process brought on itself by writing or computing.
bool is_own(const Received& received) {
  const bool from_a_process = received.code == SI_USER || received.code == SI_QUEUE || received.code < 0;
  return received.signal == SIGCHLD ||
         (from_a_process ? received.sender == getpid() : received.signal == SIGXCPU);
}

sigset_t only(int signal) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, signal);
  return set;
}

// With every signal blocked, it answers whether the one asked about is pending, and consumes it.
[[noreturn]] void be_witness(int channel) {
  // Not "nfr", or signalling nfr by name would look like signalling the group.
  set_process_name("signal-witness");
  close_descriptors_from(0, channel);
  for (int signal = 0; read(channel, &signal, sizeof signal) == sizeof signal;) {
    const char answer = take_pending_signal(signal) ? 1 : 0;
    if (write(channel, &answer, 1) != 1) break;
  }
  _exit(0);
}

}  // namespace

SignalRelay::~SignalRelay() {
  g_collector = -1;
  if (witness_ <= 0) return;
  kill(witness_, SIGKILL);
  waitpid(witness_, nullptr, 0);
}

Status SignalRelay::prepare() {
  int ends[2];
  if (!open_pipe(ends)) return last_system_error();
  received_ = Descriptor(ends[0]);
  collector_ = Descriptor(ends[1]);
  g_collector = ends[1];

  struct sigaction action {};
  action.sa_sigaction = collect;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  sigfillset(&action.sa_mask);
  sigprocmask(SIG_SETMASK, &action.sa_mask, &original_mask_);
  sigemptyset(&originally_ignored_);
  for (int signal = 1; signal < NSIG; signal++) {
    struct sigaction before {};
    if (is_relayed(signal) && sigaction(signal, &action, &before) == 0 && before.sa_handler == SIG_IGN) {
      sigaddset(&originally_ignored_, signal);
    }
  }
  return {};
}

void SignalRelay::restore_for_child() const {
  for (int number = 1; number < NSIG; number++) {
    if (is_relayed(number))
      signal(number, sigismember(&originally_ignored_, number) == 1 ? SIG_IGN : SIG_DFL);
  }
  sigprocmask(SIG_SETMASK, &original_mask_, nullptr);
}

void SignalRelay::start(pid_t child) {
  child_ = child;
  if (child > 0) start_witness();
  // Blocking SIGTTOU lets the last message through to a terminal that the program has left to another group.
  const sigset_t blocked = only(SIGTTOU);
  sigprocmask(SIG_SETMASK, &blocked, nullptr);
}

void SignalRelay::start_witness() {
  int ends[2];
  if (!open_socket_pair(ends)) return;
  witness_channel_ = Descriptor(ends[0]);
  const Descriptor far_end(ends[1]);
  witness_ = fork();
  if (witness_ == 0) be_witness(far_end.get());
}

bool SignalRelay::witness_received(int signal) {
  char answer = 0;
  pollfd reply{witness_channel_.get(), POLLIN, 0};
  if (witness_channel_ && send(reply.fd, &signal, sizeof signal, MSG_NOSIGNAL) > 0) {
    while (poll(&reply, 1, kWitnessTimeoutMs) < 0 && errno == EINTR) {
    }
    if (reply.revents != 0 && read(reply.fd, &answer, 1) == 1) return answer != 0;
  }
  // A late answer would be taken for the next one.
  witness_channel_ = Descriptor();
  return false;
}

void SignalRelay::relay() {
  // The witness holds a standard signal once, however often it came while this process was busy.
  std::set<std::pair<int, pid_t>> witnessed;
  for (Received received{}; read(received_.get(), &received, sizeof received) == sizeof received;) {
    if (is_own(received)) continue;
    if (received.signal == SIGTSTP || received.signal == SIGTTIN) stop_requested_ = true;
    const std::pair signal_and_sender(received.signal, received.sender);
    const bool to_the_group = witness_received(received.signal) || witnessed.contains(signal_and_sender);
    if (to_the_group && !is_real_time_signal(received.signal)) witnessed.insert(signal_and_sender);
    if (received.sender == child_ || (to_the_group && getpgid(child_) == getpgrp())) continue;
    if (received.code == SI_QUEUE) {
      send_signal_with_value(child_, received.signal, received.value);
    } else {
      kill(child_, received.signal);
    }
  }
}

// A plain SIGSTOP to the child is not followed: whoever sent it would continue only the child.
void SignalRelay::follow_stop(int signal) {
  if (!std::exchange(stop_requested_, false) && (signal == SIGSTOP || tcgetpgrp(STDERR_FILENO) < 0)) return;
  if (signal == SIGSTOP) {
    raise(SIGSTOP);
    return;
  }
  struct sigaction collecting {};
  struct sigaction stopping {};
  sigset_t mask;
  const sigset_t wanted = only(signal);
  sigaction(signal, &stopping, &collecting);
  sigprocmask(SIG_UNBLOCK, &wanted, &mask);
  raise(signal);
  sigprocmask(SIG_SETMASK, &mask, nullptr);
  sigaction(signal, &collecting, nullptr);
}

}  // namespace nfr::os
