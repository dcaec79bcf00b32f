#include "runtime/launcher.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "posix/agent_address.hpp"
#include "posix/own_process.hpp"
#include "posix/signal_relay.hpp"
#include "runtime/file.hpp"
#include "utilities/text.hpp"

namespace nfr::os {
namespace {

// Last in the list, so that the libraries which the user preloads keep their place.
void invite_agent(const AgentInvitation& agent) {
  if (agent.library.empty()) return;
  const char* preloaded = std::getenv(kPreloadVariable);
  std::string libraries = preloaded != nullptr ? preloaded : "";
  if (libraries.find("libnfr.so") == std::string::npos)
    libraries += (preloaded != nullptr ? ":" : "") + agent.library;
  setenv(kPreloadVariable, libraries.c_str(), 1);
  setenv(kAgentVariable, agent.address.c_str(), 1);
}

// This process's own descriptors all close on exec. One of them has the number of a stream that came closed.
bool is_inherited(int descriptor) { return fcntl(descriptor, F_GETFD) == 0; }

// What this process inherited is the program's now.
void give_up_inherited_descriptors() {
  std::error_code ignored;
  std::vector<int> inherited;
  for (const auto& entry : std::filesystem::directory_iterator("/dev/fd", ignored)) {
    const int number = parse_number<int>(entry.path().filename().string()).value_or(0);
    if (number > STDERR_FILENO && is_inherited(number)) inherited.push_back(number);
  }
  for (const int number : inherited) close(number);
  const Descriptor null(open("/dev/null", O_RDWR | O_CLOEXEC));
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO}) {
    if (is_inherited(stream)) dup2(null.get(), stream);
  }
}

// The recorder holds a descriptor for each process of the tree.
void raise_descriptor_limit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

Nanos to_nanos(timeval time) { return time.tv_sec * kSecond + time.tv_usec * kMicrosecond; }

class Child : public LaunchedProgram {
 public:
  Status start(const std::string& path, const std::vector<std::string>& arguments,
               const AgentInvitation& agent) {
    std::vector<char*> words;
    words.reserve(arguments.size() + 1);
    for (const std::string& argument : arguments) words.push_back(const_cast<char*>(argument.c_str()));
    words.push_back(nullptr);

    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return last_system_error();
    const Descriptor failure(ends[0]);
    Descriptor failure_writer(ends[1]);
    if (Status prepared = relay_.prepare(); !prepared) return prepared;

    id_ = fork();
    if (id_ == 0) {
      invite_agent(agent);
      relay_.restore_for_child();
      // The path has a slash. What execvp adds is running a script without "#!" by the shell.
      execvp(path.c_str(), words.data());
      [[maybe_unused]] const ssize_t written = write(failure_writer.get(), &errno, sizeof errno);
      _exit(EXIT_FAILURE);
    }
    int error = id_ < 0 ? errno : 0;
    failure_writer = Descriptor();
    relay_.start(id_);
    if (id_ > 0 && read(failure.get(), &error, sizeof error) > 0) reap();
    if (error == ENOENT) return Error{"the interpreter or loader that it names does not exist"};
    errno = error;
    if (error != 0) return last_system_error();
    give_up_inherited_descriptors();
    raise_descriptor_limit();
    return {};
  }

  ProcessId id() const override { return id_; }
  WaitHandle handle() const override { return relay_.handle(); }

  std::optional<ProgramEnd> attend() override {
    relay_.relay();
    siginfo_t state{};
    if (waitid(P_PID, id_, &state, WSTOPPED | WNOHANG) == 0 && state.si_pid != 0)
      relay_.follow_stop(state.si_status);
    state = {};
    if (waitid(P_PID, id_, &state, WEXITED | WNOHANG | WNOWAIT) != 0 || state.si_pid == 0)
      return std::nullopt;
    if (state.si_code == CLD_EXITED) return ProgramEnd{state.si_status, std::nullopt, false};
    return ProgramEnd{std::nullopt, state.si_status, state.si_code == CLD_DUMPED};
  }

  ResourceUsage reap() override {
    rusage usage{};
    wait4(id_, nullptr, 0, &usage);
    return {{to_nanos(usage.ru_utime), to_nanos(usage.ru_stime)},
            static_cast<uint64_t>(usage.ru_maxrss) * 1024};
  }

 private:
  SignalRelay relay_;
  pid_t id_ = -1;
};

}  // namespace

Result<std::unique_ptr<LaunchedProgram>> launch(const std::string& path,
                                                const std::vector<std::string>& arguments,
                                                const AgentInvitation& agent) {
  if (agent.library.find_first_of(": ") != std::string::npos) {
    return Error{"the loader cannot preload " + agent.library +
                 ", whose path has a space or a colon. Install nfr somewhere else"};
  }
  auto child = std::make_unique<Child>();
  if (const Status started = child->start(path, arguments, agent); !started) return started.error();
  return child;
}

void exit_like(const ProgramEnd& end) {
  if (end.signal) {
    // A core dump of this process would take the place of the program's.
    forbid_core_dump();
    sigset_t none;
    sigemptyset(&none);
    signal(*end.signal, SIG_DFL);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    raise(*end.signal);
  }
  // The first process of a container survives its own signal.
  _exit(end.signal ? 128 + *end.signal : end.exit_status.value_or(EXIT_FAILURE));
}

}  // namespace nfr::os
