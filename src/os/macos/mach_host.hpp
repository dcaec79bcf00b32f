#pragma once

#include <mach/mach.h>

namespace nfr::os {

// Each mach_host_self() takes a reference to the port, which must be given back.
class MachHost {
 public:
  MachHost() = default;
  MachHost(const MachHost&) = delete;
  ~MachHost() { mach_port_deallocate(mach_task_self(), port_); }

  host_t port() const { return port_; }

 private:
  host_t port_ = mach_host_self();
};

}  // namespace nfr::os
