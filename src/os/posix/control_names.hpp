#pragma once

#include <sys/stat.h>

#include <set>
#include <vector>

#include "posix/control_socket.hpp"
#include "utilities/result.hpp"

namespace nfr::os {

// One listening socket, with a hard link for each name that it is looked for under.
class ControlNames {
 public:
  ControlNames() = default;
  ControlNames(const ControlNames&) = delete;
  ~ControlNames();

  // As ControlServer::publish.
  Status publish(const std::vector<ProcessId>& processes);
  bool has(ProcessId process) const { return is_ours(socket_path(kNfrSocketPrefix, process)); }
  int listener() const { return listener_.get(); }
  // When publish next looks for names that have been deleted.
  int64_t next_check() const { return next_check_; }

 private:
  Status listen_anew();
  bool is_ours(const std::string& path) const;
  Status claim(const std::string& path) const;
  Status add(ProcessId process) const;
  void remove(std::string_view prefix, ProcessId process) const;

  Descriptor listener_;
  // The name that the links are made from.
  std::string own_path_;
  struct stat identity_ {};
  std::set<ProcessId> published_;
  std::vector<ProcessId> last_wanted_;
  int64_t next_check_ = 0;
};

}  // namespace nfr::os
