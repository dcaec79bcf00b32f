// A program may use musl, whichever C library nfr does, and musl has next to no unwind data.
// The walker reads most rules from the code, but not these two.

#include "runtime/cpu/native_unwind.hpp"

#include <algorithm>

#include "runtime/cpu/frame_rule.hpp"

namespace nfr {
namespace {

bool has_code(const CodeImage& image, Address address, ByteSpan expected) {
  return std::ranges::equal(slice(image.bytes_at(address), 0, expected.size()), expected);
}

// A handler returns to it with the stack pointer at the ucontext_t.
Rule signal_return_rule() {
  constexpr uint8_t kStackPointer = 7;
  return {.kind = Rule::Kind::kDetailed,
          .is_signal_frame = true,
          .frame_size = 160,
          .return_address_offset = 168,
          .frame_pointer_offset = 120,
          .details = {.base = kStackPointer,
                      .is_chained = true,
                      .return_address_from_base = true,
                      .frame_pointer_from_base = true}};
}

}  // namespace

Rule pd_native_unwind_rule(const CodeImage& image, Address address) {
  // xor %ebp, %ebp; pop %rdi; call *%r9
  constexpr uint8_t kThreadStart[] = {0x31, 0xed, 0x5f, 0x41, 0xff, 0xd1};
  // mov $SYS_rt_sigreturn, %rax; syscall
  constexpr uint8_t kSignalReturn[] = {0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05};
  const Address next = address + 1;
  if (has_code(image, next - sizeof kThreadStart, kThreadStart)) return {Rule::Kind::kRoot};
  if (has_code(image, next, kSignalReturn) || has_code(image, address, kSignalReturn))
    return signal_return_rule();
  return {};
}

}  // namespace nfr
