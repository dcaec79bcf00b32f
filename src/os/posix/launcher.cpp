#include "runtime/process/launcher.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "posix/agent_address.hpp"
#include "posix/channels.hpp"
#include "posix/own_process.hpp"
#include "posix/signal_relay.hpp"
#include "posix/system_records.hpp"
#include "runtime/file.hpp"
#include "utilities/text.hpp"

namespace nfr::os {
namespace {

// Last in the list, so that the libraries which the user preloads keep their place, unless the hooks have to
// see an allocator among them.
void invite_agent(const AgentInvitation& agent) {
  if (agent.library.empty()) return;
  const char* preloaded = std::getenv(kPreloadVariable);
  std::string libraries = preloaded != nullptr ? preloaded : "";
  if (libraries.find("libnfr.so") == std::string::npos) {
    const bool goes_first = agent.has_hooks && libraries.find(kAllocatorMark) != std::string::npos;
    libraries = goes_first ? agent.library + ":" + libraries
                           : libraries + (preloaded != nullptr ? ":" : "") + agent.library;
  }
  setenv(kPreloadVariable, libraries.c_str(), 1);
  setenv(kAgentVariable, agent.address.c_str(), 1);
}

// This process's own descriptors all close on exec, until it loads a library such as libcurl.
bool is_inherited(int descriptor) { return fcntl(descriptor, F_GETFD) == 0; }

std::vector<int> inherited_descriptors() {
  std::error_code ignored;
  std::vector<int> inherited;
  for (const auto& entry : std::filesystem::directory_iterator("/dev/fd", ignored)) {
    const int number = parse_number<int>(entry.path().filename().string()).value_or(0);
    if (number > STDERR_FILENO && is_inherited(number)) inherited.push_back(number);
  }
  return inherited;
}

// What this process inherited is the program's now.
void give_up(const std::vector<int>& inherited) {
  for (const int number : inherited) close(number);
  const Descriptor null(open("/dev/null", O_RDWR | O_CLOEXEC));
  dup2(null.get(), STDIN_FILENO);
}

using BeforeStart = std::function<Status(ProcessId)>;

class Child : public LaunchedProgram {
 public:
  Status start(const std::string& path, const std::vector<std::string>& arguments,
               const AgentInvitation& agent, const BeforeStart& before_start) {
    std::vector<char*> words;
    words.reserve(arguments.size() + 1);
    for (const std::string& argument : arguments) words.push_back(const_cast<char*>(argument.c_str()));
    words.push_back(nullptr);

    const std::vector<int> inherited = inherited_descriptors();
    int ends[2];
    if (!open_socket_pair(ends)) return last_system_error();
    // It carries the word to start one way, and the cause of a failed exec the other.
    const Descriptor channel(ends[0]);
    Descriptor childs_end(ends[1]);
    if (Status prepared = relay_.prepare(); !prepared) return prepared;

    id_ = fork();
    if (id_ == 0) {
      close(channel.get());
      if (char go = 0; before_start && read(childs_end.get(), &go, 1) != 1) _exit(EXIT_FAILURE);
      invite_agent(agent);
      relay_.restore_for_child();
      // The path has a slash. What execvp adds is running a script without "#!" by the shell.
      execvp(path.c_str(), words.data());
      [[maybe_unused]] const ssize_t written = write(childs_end.get(), &errno, sizeof errno);
      _exit(EXIT_FAILURE);
    }
    int error = id_ < 0 ? errno : 0;
    childs_end = Descriptor();
    relay_.start(id_);
    raise_descriptor_limit();
    if (id_ > 0 && before_start) {
      if (Status ready = before_start(id_); !ready) {
        shutdown(channel.get(), SHUT_WR);
        reap();
        return ready;
      }
      send(channel.get(), "", 1, MSG_NOSIGNAL);
    }
    if (id_ > 0 && read(channel.get(), &error, sizeof error) > 0) reap();
    if (error == ENOENT) return Error{"the interpreter or loader that it names does not exist"};
    errno = error;
    if (error != 0) return last_system_error();
    give_up(inherited);
    return {};
  }

  ProcessId id() const override { return id_; }
  WaitHandle handle() const override { return relay_.handle(); }

  std::optional<ProgramEnd> attend() override {
    relay_.relay();
    siginfo_t state{};
    // The stops of the suspend source show here too, and must be left as they are.
    if (waitid(P_PID, id_, &state, WSTOPPED | WEXITED | WNOHANG | WNOWAIT) != 0 || state.si_pid == 0 ||
        state.si_code == CLD_TRAPPED) {
      return std::nullopt;
    }
    if (state.si_code == CLD_STOPPED) {
      siginfo_t consumed{};
      waitid(P_PID, id_, &consumed, WSTOPPED | WNOHANG);
      relay_.follow_stop(state.si_status);
      return std::nullopt;
    }
    if (state.si_code == CLD_EXITED) return ProgramEnd{state.si_status, std::nullopt, false};
    return ProgramEnd{std::nullopt, state.si_status, state.si_code == CLD_DUMPED};
  }

  ResourceUsage reap() override {
    rusage usage{};
    wait4(id_, nullptr, 0, &usage);
    return {{to_nanos(usage.ru_utime), to_nanos(usage.ru_stime)}, peak_resident_bytes(usage)};
  }

 private:
  SignalRelay relay_;
  pid_t id_ = -1;
};

}  // namespace

Result<std::unique_ptr<LaunchedProgram>> launch(const std::string& path,
                                                const std::vector<std::string>& arguments,
                                                const AgentInvitation& agent,
                                                const BeforeStart& before_start) {
  if (agent.library.find_first_of(": ") != std::string::npos) {
    return Error{"the loader cannot preload " + agent.library +
                 ", whose path has a space or a colon. Install nfr somewhere else"};
  }
  auto child = std::make_unique<Child>();
  if (const Status started = child->start(path, arguments, agent, before_start); !started)
    return started.error();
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
