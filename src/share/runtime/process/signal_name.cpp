#include "runtime/process/signal_name.hpp"

#include "runtime/program_end.hpp"

namespace nfr::os {

std::string signal_name(int signal) { return "signal " + std::to_string(signal); }

}  // namespace nfr::os
