#include "runtime/cpu/saved_context.hpp"

namespace nfr {

bool pd_read_saved_context(ByteSpan, Frame&) { return false; }

}  // namespace nfr
