#pragma once

// Debug data can be gigabytes, and the recorder's memory counts against the service that it records. So all
// modules draw on one budget. What finds no room is not read, which costs lines and inlined frames.

#include <functional>
#include <memory>

namespace nfr {

class DebugBudget {
 public:
  void set_limit(uint64_t bytes) { limit_ = bytes; }
  // It is called before a request is refused, and may end other shares.
  void set_reclaimer(std::function<void()> reclaim) { reclaim_ = std::move(reclaim); }

  uint64_t limit() const { return limit_; }
  uint64_t used() const { return used_; }
  bool has_refused() const { return has_refused_; }

 private:
  friend class DebugShare;

  bool admits(uint64_t bytes);

  uint64_t limit_ = UINT64_MAX;
  uint64_t used_ = 0;
  bool has_refused_ = false;
  std::function<void()> reclaim_;
};

// What one reader holds of a budget, until it is destroyed. A large step must be granted beforehand, by an
// estimate. The library's small allocations cannot be foreseen, so the heap is also measured, and the share
// is the larger of the two sums.
class DebugShare {
 public:
  explicit DebugShare(std::shared_ptr<DebugBudget> budget) : budget_(std::move(budget)) {}
  DebugShare(const DebugShare&) = delete;
  ~DebugShare() { budget_->used_ -= held_; }

  // For a step that keeps `kept` bytes, and needs `passing` more while it lasts.
  bool take(uint64_t kept, uint64_t passing = 0);
  // False once the small allocations have used up the budget.
  bool may_go_on();

  // While it lives, what the heap grows by belongs to the share.
  class Meter {
   public:
    explicit Meter(DebugShare& share);
    Meter(const Meter&) = delete;
    ~Meter();

   private:
    DebugShare& share_;
  };

 private:
  void settle();

  std::shared_ptr<DebugBudget> budget_;
  uint64_t held_ = 0;
  uint64_t estimated_ = 0;
  int64_t measured_ = 0;
  bool is_metered_ = false;
  uint64_t last_heap_ = 0;
};

}  // namespace nfr
