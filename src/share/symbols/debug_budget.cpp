#include "symbols/debug_budget.hpp"

#include <algorithm>

#include "runtime/host/memory_hints.hpp"
#include "runtime/memory_reserve.hpp"
#include "utilities/units.hpp"

namespace nfr {
namespace {

// This fraction is never granted. It is left for the lookups in what has been read already.
constexpr uint64_t kPartForLookups = 16;
// Measuring costs more than a smaller step is worth.
constexpr uint64_t kMinMeasuredStep = 16 * kKilobyte;
// Samples matter more than their lines, so under a limit of the system's this much is left for them.
constexpr uint64_t kLeftForSamples = 8 * kMegabyte;

}  // namespace

bool DebugBudget::admits(uint64_t bytes) {
  const uint64_t most = limit_ - limit_ / kPartForLookups;
  const auto fits = [&] { return bytes <= most && used_ <= most - bytes; };
  if (!fits() && bytes <= most && reclaim_) reclaim_();
  has_refused_ = has_refused_ || !fits();
  return fits() && os::may_allocate(bytes + kLeftForSamples);
}

bool DebugShare::take(uint64_t kept, uint64_t passing) {
  if (kept == 0 || kept >= kMinMeasuredStep) settle();
  const uint64_t before = budget_->used_;
  const bool granted = budget_->admits(kept + std::min(passing, UINT64_MAX - kept));
  // What the other shares have freed is no gain of this one's.
  if (is_metered_ && budget_->used_ != before) last_heap_ = os::heap_in_use();
  if (!granted) return false;
  estimated_ += kept;
  budget_->used_ += std::max(held_, estimated_) - held_;
  held_ = std::max(held_, estimated_);
  return true;
}

bool DebugShare::may_go_on() { return budget_->used_ <= budget_->limit_ || take(0); }

void DebugShare::settle() {
  if (!is_metered_) return;
  const uint64_t heap = os::heap_in_use();
  measured_ += static_cast<int64_t>(heap - last_heap_);
  last_heap_ = heap;
  budget_->used_ -= held_;
  held_ = std::max(estimated_, static_cast<uint64_t>(std::max<int64_t>(measured_, 0)));
  budget_->used_ += held_;
}

DebugShare::Meter::Meter(DebugShare& share) : share_(share) {
  share_.is_metered_ = true;
  share_.last_heap_ = os::heap_in_use();
}

DebugShare::Meter::~Meter() {
  share_.settle();
  share_.is_metered_ = false;
}

}  // namespace nfr
