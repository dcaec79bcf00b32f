// Samples allocations by bytes. The distances between samples are exponential, so each byte has the same
// chance whatever came before it, and no loop can keep step with them.

#include "agent/hooks/heap_sampler.hpp"

#include <algorithm>
#include <bit>

#include "agent/hooks/hook_capture.hpp"
#include "agent/hooks/live_blocks.hpp"
#include "agent/public_api.hpp"

namespace nfr::agent {

[[gnu::tls_model("initial-exec")]] constinit thread_local HeapCountdown t_heap{};

namespace {

// A thread notices new settings within so many bytes.
constexpr size_t kLongestStretch = size_t{256} << 10;
constexpr int64_t kMaxSampleBytes = int64_t{1} << 40;

struct Countdown {
  // The mean at which the distance was drawn; 0 if none was.
  float sample_bytes;
  // Beyond t_heap.bytes_until_check.
  uint64_t rest;
};
[[gnu::tls_model("initial-exec")]] constinit thread_local Countdown t_countdown{};
constinit Throttle g_throttle;

// The agent has no libm. It is right to seven digits.
double natural_log(double value) {
  const auto bits = std::bit_cast<uint64_t>(value);
  const auto exponent = static_cast<int>(bits >> 52) - 1023;
  const auto mantissa = std::bit_cast<double>((bits & ((uint64_t{1} << 52) - 1)) | uint64_t{1023} << 52);
  const double ratio = (mantissa - 1) / (mantissa + 1);
  double series = 0;
  for (int power = 13; power > 0; power -= 2) series = series * ratio * ratio + 1.0 / power;
  return 2 * ratio * series + exponent * 0.6931471805599453;
}

float wanted_sample_bytes() {
  const int64_t wanted = std::min(hook_setting(HookSetting::kSampleBytes), kMaxSampleBytes);
  if (wanted <= 0 || !are_hooks_wanted()) return 0;
  const unsigned doublings =
      g_throttle.doublings(hook_setting(HookSetting::kSampleRate)) + crowding_of_live_blocks();
  return std::min(static_cast<float>(wanted) * static_cast<float>(uint64_t{1} << doublings),
                  static_cast<float>(kMaxSampleBytes));
}

uint64_t draw_distance(float sample_bytes) {
  return 1 + static_cast<uint64_t>(std::max(-natural_log(random_fraction()), 0.0) * sample_bytes);
}

void count_down_from(uint64_t distance, float sample_bytes) {
  t_heap = {static_cast<size_t>(std::min<uint64_t>(distance, kLongestStretch)), t_heap.checks + 1};
  t_countdown = {sample_bytes, distance - t_heap.bytes_until_check};
}

void take_sample(const void* block, size_t size, BlockKind kind, float sample_bytes) {
  const Nanos now = os::monotonic_time();
  g_throttle.count_sample(now, hook_setting(HookSetting::kSampleRate));
  const TrackedBlock tracked = track_block({block, kind, size, sample_bytes, now});
  capture_call<AllocationRecord>(
      [&](AllocationRecord& record) {
        record.size = size;
        record.sample_bytes = sample_bytes;
        record.kind = kind;
        record.slot = tracked.slot;
        record.serial = tracked.serial;
      },
      // Within 30% of its weight, which takes an exponential.
      [&] {
        hook_control().lost_allocated_bytes +=
            std::max<uint64_t>(size, static_cast<uint64_t>(sample_bytes) + size / 2);
      });
}

}  // namespace

void restart_heap_sampling() { count_down_from(0, 0); }

void on_allocation(const void* block, size_t size, BlockKind kind) {
  if (block == nullptr) return;
  const float wanted = wanted_sample_bytes();
  if (wanted == 0) return count_down_from(kLongestStretch, 0);
  const bool has_distance = t_countdown.sample_bytes != 0;
  const float drawn_at = has_distance ? t_countdown.sample_bytes : wanted;
  const uint64_t distance =
      has_distance ? t_heap.bytes_until_check + t_countdown.rest : draw_distance(wanted);
  const bool is_sampled = size >= distance;
  count_down_from(is_sampled || drawn_at != wanted ? draw_distance(wanted) : distance - size, wanted);
  if (is_sampled) take_sample(block, size, kind, drawn_at);
}

}  // namespace nfr::agent

using namespace nfr::agent;

NFR_API void nfr_note_alloc(const void* block, size_t size) {
  if (!passes_unsampled(size)) on_allocation(block, size, nfr::BlockKind::kPool);
}

NFR_API void nfr_note_free(const void* block) {
  if (may_be_sampled(block)) on_free(block, nfr::BlockKind::kPool);
}

NFR_API void nfr_note_free_range(const void* start, size_t size) { free_pool_blocks(start, size); }
