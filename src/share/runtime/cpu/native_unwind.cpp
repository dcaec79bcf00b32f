#include "runtime/cpu/native_unwind.hpp"

#include "runtime/cpu/frame_rule.hpp"

namespace nfr {

Rule pd_native_unwind_rule(const CodeImage&, Address) { return {}; }

}  // namespace nfr
