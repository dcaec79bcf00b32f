#include "agent/hooks/hook_capture.hpp"

#include <algorithm>

#include "runtime/cpu/frame_register.hpp"

namespace nfr::agent {
namespace {

// So many samples are taken at any rate, which gives a short run its full precision.
constexpr int64_t kBurst = 10000;
// So many more after each change of the distance.
constexpr int64_t kStep = 1000;
constexpr unsigned kMaxDoublings = 24;

[[gnu::noinline]] Address address_in_own_frame() {
  // Or the compiler would take it for a constant.
  std::atomic_signal_fence(std::memory_order_seq_cst);
  return reinterpret_cast<Address>(__builtin_extract_return_addr(__builtin_return_address(0)));
}

Nanos spacing_at(int64_t rate) { return std::max<Nanos>(kSecond / rate, 1); }

}  // namespace

// Its variable-sized allocation makes every compiler describe this frame by the frame pointer. So that, and
// an address in here, are all the registers that the unwinder needs.
[[gnu::noinline]] void with_own_frame(void (*work)(const Frame&, const void*), const void* argument) {
  volatile size_t unknown_size = sizeof(Address);
  auto* const lowest = static_cast<volatile char*>(__builtin_alloca(unknown_size));
  *lowest = 0;
  Frame top{address_in_own_frame() & ~Address{kCpuAbi.mode_bits}};
  top.registers[kCpuAbi.frame_pointer] = pd_frame_register(__builtin_frame_address(0));
  top.registers[kCpuAbi.stack_pointer] = reinterpret_cast<Address>(lowest) & ~Address{sizeof(Address) - 1};
  work(top, argument);
  *lowest = 0;
}

void Throttle::count_sample(Nanos now, int64_t rate) {
  if (rate <= 0) return;
  const Nanos spacing = spacing_at(rate);
  Nanos paid_at = std::max(paid_at_.load(std::memory_order_relaxed), now) + spacing;
  if (paid_at - now > kBurst * spacing) {
    doublings_ = std::min(doublings_ + 1, kMaxDoublings);
    paid_at = now + (kBurst - kStep) * spacing;
  }
  paid_at_.store(paid_at, std::memory_order_relaxed);
}

unsigned Throttle::doublings(int64_t rate) {
  unsigned count = rate > 0 ? doublings_.load(std::memory_order_relaxed) : 0;
  if (count > 0) {
    const Nanos now = os::monotonic_time();
    const Nanos step = kStep * spacing_at(rate);
    const Nanos usual = now + (kBurst - kStep) * spacing_at(rate);
    if (const Nanos steps_saved = (usual - paid_at_.load(std::memory_order_relaxed)) / step;
        steps_saved > 0) {
      doublings_ = count -= static_cast<unsigned>(std::min<Nanos>(steps_saved, count));
      paid_at_ = usual;
    }
  }
  // From half of the ring on, each further 1/32 of it doubles the distance again.
  constexpr size_t kParts = 32;
  const size_t parts_used = std::min(g_ring.used() / (g_ring.capacity() / kParts), kParts);
  return std::min(count + static_cast<unsigned>(std::max(parts_used, kParts / 2) - kParts / 2),
                  kMaxDoublings);
}

}  // namespace nfr::agent
