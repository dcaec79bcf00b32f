#include "runtime/cpu/code_outline.hpp"

namespace nfr {

CodeOutline pd_outline(ByteSpan, Address) { return {}; }

}  // namespace nfr
