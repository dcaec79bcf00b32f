#include "runtime/host/network.hpp"

#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/utsname.h>

#include "posix/descriptor.hpp"
#include "runtime/file.hpp"
#include "utilities/text.hpp"

namespace nfr::os {
namespace {

class EventDoorbell final : public Doorbell {
 public:
  explicit EventDoorbell(Descriptor event) : event_(std::move(event)) {}

  WaitHandle handle() const override { return event_.get(); }
  void ring() override { eventfd_write(event_.get(), 1); }
  void reset() override {
    eventfd_t rings = 0;
    eventfd_read(event_.get(), &rings);
  }

 private:
  Descriptor event_;
};

// It asks no name server.
Result<std::shared_ptr<addrinfo>> parse_address(const std::string& address, uint16_t port) {
  addrinfo hints{};
  hints.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV;
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (getaddrinfo(address.c_str(), std::to_string(port).c_str(), &hints, &found) != 0)
    return Error{'\'' + printable(address) + "' is not an IP address"};
  return std::shared_ptr<addrinfo>(found, freeaddrinfo);
}

// In one spelling, of the many that there are.
std::string address_in_digits(const addrinfo& address) {
  char digits[NI_MAXHOST] = "";
  getnameinfo(address.ai_addr, address.ai_addrlen, digits, sizeof digits, nullptr, 0, NI_NUMERICHOST);
  return digits;
}

}  // namespace

Result<std::unique_ptr<Doorbell>> make_doorbell() {
  Descriptor event(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
  if (!event) return last_system_error();
  return std::make_unique<EventDoorbell>(std::move(event));
}

Result<std::string> host_name() {
  utsname names{};
  if (uname(&names) != 0) return last_system_error();
  return std::string(names.nodename);
}

Result<bool> is_loopback(const std::string& address) {
  const auto parsed = parse_address(address, 0);
  if (!parsed) return parsed.error();
  const std::string digits = address_in_digits(**parsed);
  return digits == "::1" || digits.starts_with("127.");
}

Result<ListeningSocket> listen_on(const std::string& address, uint16_t port) {
  constexpr int kBacklog = 64;
  const auto parsed = parse_address(address, port);
  if (!parsed) return parsed.error();
  const Descriptor listener(socket((*parsed)->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const int on = 1;
  sockaddr_storage bound{};
  auto* as_address = reinterpret_cast<sockaddr*>(&bound);
  socklen_t size = sizeof bound;
  // A service that is restarted must get its port back at once.
  if (!listener || setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
      bind(listener.get(), (*parsed)->ai_addr, (*parsed)->ai_addrlen) != 0 ||
      listen(listener.get(), kBacklog) != 0 || getsockname(listener.get(), as_address, &size) != 0)
    return last_system_error();
  char digits[NI_MAXSERV] = "";
  getnameinfo(as_address, size, nullptr, 0, digits, sizeof digits, NI_NUMERICSERV);
  const int kept = fcntl(listener.get(), F_DUPFD_CLOEXEC, 0);
  if (kept < 0) return last_system_error();
  return ListeningSocket{kept, parse_number<uint16_t>(digits).value_or(port)};
}

void hang_up(int connection) { shutdown(connection, SHUT_RDWR); }

bool has_hung_up(int connection) {
  pollfd polled{connection, POLLRDHUP, 0};
  return poll(&polled, 1, 0) > 0;
}

}  // namespace nfr::os
