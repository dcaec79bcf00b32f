#pragma once

// Pipes and local sockets that close on exec. All set errno when they fail.

#include "posix/descriptor.hpp"

namespace nfr::os {

// These never block.
bool open_pipe(int (&ends)[2]);
Descriptor open_local_socket();
Descriptor accept_connection(int listener);

// Its ends do block.
bool open_socket_pair(int (&ends)[2]);

}  // namespace nfr::os
