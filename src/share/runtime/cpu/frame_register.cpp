#include "runtime/cpu/frame_register.hpp"

namespace nfr {

Address pd_frame_register(const void* frame_address) { return reinterpret_cast<Address>(frame_address); }

}  // namespace nfr
