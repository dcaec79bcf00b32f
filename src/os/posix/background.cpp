#include "runtime/background.hpp"

#include <fcntl.h>
#include <signal.h>

#include <cstdio>

#include "posix/agent_address.hpp"
#include "posix/descriptor.hpp"
#include "posix/own_process.hpp"

namespace nfr::os {
namespace {

volatile sig_atomic_t g_termination_requested = 0;

void replace_by_null(int stream) {
  const int null = open("/dev/null", O_RDWR);
  dup2(null, stream);
  close(null);
}

void become_independent() {
  setsid();
  replace_by_null(STDIN_FILENO);
  for (int number = 1; number < NSIG; number++) {
    const bool keeps_handler = number == SIGSEGV || number == SIGBUS;
    if (!keeps_handler)
      signal(number, number == SIGPIPE || number == SIGXFSZ || number == SIGHUP ? SIG_IGN : SIG_DFL);
  }
  for (const int number : {SIGTERM, SIGINT}) signal(number, [](int) { g_termination_requested = 1; });
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
}

}  // namespace

ProcessId own_process_id() { return getpid(); }

// Opened for no use at all, so that reading and writing fail as they would have.
void reserve_standard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0)
      open("/dev/null", (stream == STDIN_FILENO ? O_WRONLY : O_RDONLY) | O_CLOEXEC);
  }
}

void leave_program() {
  close_descriptors_from(kRecorderAnswer + 1, -1);
  become_independent();
  raise_descriptor_limit();
}

void answer_agent(int status, const std::string& address) {
  const Descriptor pipe(kRecorderAnswer);
  const std::string answer = static_cast<char>(status) + address;
  [[maybe_unused]] const ssize_t written = write(pipe.get(), answer.data(), answer.size());
}

bool continue_in_background() {
  std::fflush(nullptr);
  // Until the copy has left the group, a signal for the group must not end it.
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);
  if (fork() != 0) return false;
  become_independent();
  return true;
}

void give_up_standard_output() {
  std::fflush(stdout);
  replace_by_null(STDOUT_FILENO);
}

void give_up_standard_error() { replace_by_null(STDERR_FILENO); }

bool termination_requested() { return g_termination_requested != 0; }

}  // namespace nfr::os
