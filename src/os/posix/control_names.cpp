#include "posix/control_names.hpp"

#include <signal.h>

#include <algorithm>
#include <cerrno>

#include "runtime/file.hpp"
#include "runtime/machine/clock.hpp"
#include "runtime/process/process.hpp"

namespace nfr::os {
namespace {

constexpr Nanos kCheckPeriod = 2 * kSecond;

// A JVM makes its socket only when asked, and would never be asked if ours stood there.
bool is_jvm(ProcessId process) {
  return std::ranges::any_of(code_mappings(process).value_or({}), [](const CodeMapping& mapping) {
    return mapping.path.find("/libjvm.so") != std::string::npos;
  });
}

bool is_answered(const std::string& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0 && S_ISSOCK(status.st_mode) &&
         (connect_to(path) || errno != ECONNREFUSED);
}

}  // namespace

// The name that jcmd looks for stays while its process lives: a refused connection is harmless, but without
// the name jcmd sends SIGQUIT.
ControlNames::~ControlNames() {
  for (const ProcessId process : published_) {
    remove(kNfrSocketPrefix, process);
    if (process == getpid() || kill(static_cast<pid_t>(process), 0) != 0) remove(kJavaSocketPrefix, process);
  }
  if (is_ours(own_path_)) unlink(own_path_.c_str());
}

bool ControlNames::is_ours(const std::string& path) const {
  struct stat status {};
  return listener_ && lstat(path.c_str(), &status) == 0 && status.st_dev == identity_.st_dev &&
         status.st_ino == identity_.st_ino;
}

Status ControlNames::listen_anew() {
  own_path_ = socket_path(kRecorderSocketPrefix, getpid()) + '_' + std::to_string(monotonic_time());
  listener_ = listen_at(own_path_);
  if (!listener_ || lstat(own_path_.c_str(), &identity_) != 0)
    return Error{own_path_ + ": " + last_system_error().message};
  return {};
}

// Neither unlink nor link follows a link that was planted at the path.
Status ControlNames::claim(const std::string& path) const {
  if (link(own_path_.c_str(), path.c_str()) == 0) return {};
  if (errno == EEXIST && is_answered(path)) return Error{path + ": another program answers there"};
  if (unlink(path.c_str()) == 0 && link(own_path_.c_str(), path.c_str()) == 0) return {};
  return Error{path + ": " + last_system_error().message};
}

Status ControlNames::add(ProcessId process) const {
  const std::string nfr_path = socket_path(kNfrSocketPrefix, process);
  const std::string java_path = socket_path(kJavaSocketPrefix, process);
  const Status for_nfr = is_ours(nfr_path) ? Status() : claim(nfr_path);
  const Status for_jcmd = is_ours(java_path) || is_jvm(process) ? Status() : claim(java_path);
  return for_nfr ? for_jcmd : for_nfr;
}

void ControlNames::remove(std::string_view prefix, ProcessId process) const {
  if (const std::string path = socket_path(prefix, process); is_ours(path)) unlink(path.c_str());
}

Status ControlNames::publish(const std::vector<ProcessId>& processes) {
  if (monotonic_time() < next_check_ - kCheckPeriod / 4 && processes == last_wanted_) return {};
  last_wanted_ = processes;
  const std::set<ProcessId> wanted(processes.begin(), processes.end());
  for (const ProcessId process : published_) {
    if (wanted.contains(process)) continue;
    for (const std::string_view prefix : {kNfrSocketPrefix, kJavaSocketPrefix}) remove(prefix, process);
  }
  // A cleaner of temporary files may have been. The check is done early if the recorder is awake anyway.
  const bool check_all = monotonic_time() >= next_check_ - kCheckPeriod / 4;
  const std::set<ProcessId> before = std::exchange(published_, wanted);
  if (check_all) {
    next_check_ = monotonic_time() + kCheckPeriod;
    if (Status listening = is_ours(own_path_) ? Status() : listen_anew(); !listening) return listening;
  }
  Status first;
  for (const ProcessId process : processes) {
    if (!listener_ || (!check_all && before.contains(process))) continue;
    if (Status added = add(process); process == processes.front()) first = std::move(added);
  }
  return first;
}

}  // namespace nfr::os
