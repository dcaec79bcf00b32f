#pragma once

#include <string>

namespace nfr::os {

// "SIGSEGV".
std::string signal_name(int signal);

}  // namespace nfr::os
