#pragma once

#include <string>

namespace nfr::os {

// "epoll_wait"; the number itself for a call that is newer than the build's headers.
std::string system_call_name(long number);

}  // namespace nfr::os
