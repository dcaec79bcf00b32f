#include "runtime/cpu/top_frame.hpp"

namespace nfr {

bool pd_get_top_frame_for_profiling(const ThreadContext&, Frame&) { return false; }

}  // namespace nfr
