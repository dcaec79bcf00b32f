#include "runtime/host/background.hpp"

#include <fcntl.h>
#include <signal.h>

#include <cstdio>

#include "posix/agent_address.hpp"
#include "posix/descriptor.hpp"
#include "posix/own_process.hpp"
#include "runtime/file.hpp"

namespace nfr::os {
namespace {

volatile sig_atomic_t g_termination_requested = 0;

void request_termination(int) { g_termination_requested = 1; }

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
  for (const int number : {SIGTERM, SIGINT}) signal(number, request_termination);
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

Result<std::optional<int>> split_off_recorder() {
  int ends[2];
  if (pipe(ends) != 0) return last_system_error();
  std::fflush(nullptr);
  const pid_t copy = fork();
  if (copy == 0) {
    dup2(ends[1], kRecorderAnswer);
    leave_program();
    return std::nullopt;
  }
  const Error failure = last_system_error();
  const Descriptor answer(ends[0]);
  close(ends[1]);
  if (copy < 0) return failure;
  char status = 0;
  if (read(answer.get(), &status, 1) != 1) return Error{"it has died"};
  return status;
}

void answer_starter(int status, const std::string& address) {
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

void prepare_to_attach() {
  for (const int number : {SIGINT, SIGTERM}) signal(number, request_termination);
  // Under nohup it stays ignored.
  if (signal(SIGHUP, request_termination) == SIG_IGN) signal(SIGHUP, SIG_IGN);
  for (const int number : {SIGPIPE, SIGXFSZ}) signal(number, SIG_IGN);
  raise_descriptor_limit();
}

void refuse_job_control_stops() {
  for (const int number : {SIGTSTP, SIGTTIN, SIGTTOU}) signal(number, SIG_IGN);
}

bool termination_requested() { return g_termination_requested != 0; }

}  // namespace nfr::os
