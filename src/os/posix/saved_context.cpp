#include "runtime/cpu/saved_context.hpp"

#include <ucontext.h>

#include <algorithm>

#include "runtime/cpu/top_frame.hpp"

namespace nfr {

// The C library's type may be longer than the kernel's, but the registers come early.
bool pd_read_saved_context(ByteSpan saved, Frame& interrupted) {
  constexpr size_t kLongestRegisterSet = 48 * sizeof(Address);
  ucontext_t context{};
  if (saved.size() < offsetof(ucontext_t, uc_mcontext) + kLongestRegisterSet) return false;
  std::memcpy(&context, saved.data(), std::min(saved.size(), sizeof context));
  return pd_get_top_frame_for_profiling({&context}, interrupted);
}

}  // namespace nfr
