#pragma once

// An agent connects to the recorder's abstract socket, sends one message, and leaves. The message is the
// secret, with the descriptor of a sealed memory file attached. Without one it says that the program has
// events.

#include <sys/socket.h>
#include <sys/un.h>

#include <cstddef>
#include <cstring>

#include "posix/agent_address.hpp"

namespace nfr::os {

class AgentSocketAddress {
 public:
  // `name` has kAgentTokenSize characters.
  explicit AgentSocketAddress(const char* name) {
    address_.sun_family = AF_UNIX;
    std::memcpy(address_.sun_path, kPrefix, sizeof kPrefix);
    std::memcpy(address_.sun_path + sizeof kPrefix, name, kAgentTokenSize);
  }

  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address_); }
  static socklen_t size() { return offsetof(sockaddr_un, sun_path) + sizeof kPrefix + kAgentTokenSize; }

 private:
  static constexpr char kPrefix[] = {'\0', 'n', 'f', 'r', '-'};

  sockaddr_un address_{};
};

struct AgentMessage {
  AgentMessage() {
    header.msg_iov = &part;
    header.msg_iovlen = 1;
    header.msg_control = attachment;
    header.msg_controllen = sizeof attachment;
  }
  AgentMessage(const AgentMessage&) = delete;

  char secret[kAgentTokenSize] = {};
  iovec part{secret, sizeof secret};
  alignas(cmsghdr) char attachment[CMSG_SPACE(sizeof(int))] = {};
  msghdr header{};
};

}  // namespace nfr::os
