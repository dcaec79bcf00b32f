#pragma once

// What pushing and being scraped need of the system. HTTP itself is left to libraries.

#include <memory>
#include <string>

#include "runtime/host/wait.hpp"
#include "utilities/result.hpp"

namespace nfr::os {

// Lets another thread wake the recorder's loop.
class Doorbell {
 public:
  virtual ~Doorbell() = default;
  // Ready from a ring until the next reset.
  virtual WaitHandle handle() const = 0;
  virtual void ring() = 0;
  virtual void reset() = 0;
};

Result<std::unique_ptr<Doorbell>> make_doorbell();

Result<std::string> host_name();

// `address` is an IPv4 or IPv6 address in digits. Fails for anything else.
Result<bool> is_loopback(const std::string& address);

struct ListeningSocket {
  // The caller must close it. It does not block, and no program inherits it.
  int descriptor = -1;
  uint16_t port = 0;
};

// With the port 0 the system picks one.
Result<ListeningSocket> listen_on(const std::string& address, uint16_t port);
// For a connection that a library owns. The library then finds it closed.
void hang_up(int connection);
bool has_hung_up(int connection);

}  // namespace nfr::os
