#include "runtime/host/network.hpp"

namespace nfr::os {

Result<std::unique_ptr<Doorbell>> make_doorbell() { return FUNCTIONALITY_NOT_IMPLEMENTED; }
Result<std::string> host_name() { return FUNCTIONALITY_NOT_IMPLEMENTED; }
Result<bool> is_loopback(const std::string&) { return FUNCTIONALITY_NOT_IMPLEMENTED; }
Result<ListeningSocket> listen_on(const std::string&, uint16_t) { return FUNCTIONALITY_NOT_IMPLEMENTED; }
void hang_up(int) {}
bool has_hung_up(int) { return false; }

}  // namespace nfr::os
