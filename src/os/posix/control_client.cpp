#include "runtime/host/control_client.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "posix/control_socket.hpp"
#include "runtime/file.hpp"
#include "runtime/host/control_channel.hpp"
#include "utilities/text.hpp"

namespace nfr::os {
namespace {

bool exists(ProcessId process) { return kill(static_cast<pid_t>(process), 0) == 0 || errno == EPERM; }

std::string path_on(Side side, ProcessId process) {
  return side == Side::kCaller ? socket_path(kNfrSocketPrefix, process) : socket_path_inside(process);
}

Result<Descriptor> connect_to_recorder(ProcessId process, Side side) {
  const std::string path = path_on(side, process);
  struct stat status {};
  const bool published = lstat(path.c_str(), &status) == 0;
  if (!published && !exists(process)) return Error{"there is no such process"};
  if (!published) {
    return Error{fmt::format("it has no recorder that takes commands.\n`nfr cmd {} JFR.start` attaches one.",
                             process)};
  }
  if (!S_ISSOCK(status.st_mode)) return Error{path + " is not a socket"};
  if (geteuid() != 0 && status.st_uid != geteuid()) {
    return Error{fmt::format("its recorder belongs to user {}. Run the command as that user or as root.",
                             status.st_uid)};
  }
  Descriptor connection = connect_to(path);
  if (connection) return connection;
  if (errno != ECONNREFUSED) return last_system_error();
  return Error{"its recorder has ended.\n`nfr assemble REPOSITORY FILE` recovers what it had stored."};
}

bool wait_for(int connection, short event, Nanos patience) {
  pollfd state{connection, event, 0};
  return poll(&state, 1, static_cast<int>(patience / kMillisecond)) > 0;
}

// What a killed recorder has left of a process that is gone too.
void remove_if_stale(const std::string& path) {
  struct stat status {};
  const bool own_socket =
      lstat(path.c_str(), &status) == 0 && S_ISSOCK(status.st_mode) && status.st_uid == geteuid();
  if (own_socket && !connect_to(path) && errno == ECONNREFUSED) unlink(path.c_str());
}

}  // namespace

Result<ControlReply> send_command(ProcessId process, const std::string& command, Nanos patience, Side side) {
  const Result<Descriptor> connection = connect_to_recorder(process, side);
  if (!connection) return connection.error();
  const int handle = connection->get();
  const std::string request =
      std::string("1\0", 2) + std::string(kNfrOperation) + '\0' + command + std::string(3, '\0');
  for (std::string_view rest = request; !rest.empty() && wait_for(handle, POLLOUT, patience);) {
    const ssize_t count = send(handle, rest.data(), rest.size(), MSG_NOSIGNAL);
    // A recorder that has refused the request says why.
    if (count < 0) break;
    rest.remove_prefix(static_cast<size_t>(count));
  }

  std::string reply;
  char buffer[4096];
  for (ssize_t count = 1; count > 0;) {
    if (!wait_for(handle, POLLIN, patience)) return Error{"its recorder does not answer; it may be stopped"};
    count = read(handle, buffer, sizeof buffer);
    reply.append(buffer, static_cast<size_t>(std::max<ssize_t>(count, 0)));
  }
  const size_t newline = reply.find('\n');
  const std::optional<int> status = parse_number<int>(std::string_view(reply).substr(0, newline));
  if (!status || newline == std::string::npos)
    return Error{"its recorder closed the connection without an answer"};
  const bool known = *status >= 0 && *status <= static_cast<int>(ControlReply::Outcome::kUnknownCommand);
  return ControlReply{known ? static_cast<ControlReply::Outcome>(*status) : ControlReply::Outcome::kFailed,
                      reply.substr(newline + 1)};
}

bool has_recorder(ProcessId process, Side side) {
  const std::string path = path_on(side, process);
  struct stat status {};
  if (side == Side::kProcess && (lstat(path.c_str(), &status) != 0 || !S_ISSOCK(status.st_mode)))
    return false;
  return connect_to(path) || (errno != ENOENT && errno != ECONNREFUSED);
}

std::vector<ProcessId> published_processes() {
  std::vector<ProcessId> processes;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(kSocketDirectory, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename().string();
    if (name.starts_with(kRecorderSocketPrefix)) remove_if_stale(entry->path().string());
    if (!name.starts_with(kNfrSocketPrefix)) continue;
    const pid_t process = parse_number<pid_t>(name.substr(kNfrSocketPrefix.size())).value_or(0);
    if (process <= 0) continue;
    if (exists(process)) {
      processes.push_back(process);
    } else {
      for (const std::string_view prefix : {kNfrSocketPrefix, kJavaSocketPrefix})
        remove_if_stale(socket_path(prefix, process));
    }
  }
  std::ranges::sort(processes);
  return processes;
}

}  // namespace nfr::os
