#include "jfr/service/outlets/with_push/push_queue.hpp"

#include "utilities/units.hpp"

namespace nfr::jfr {

void PushQueue::add(const std::shared_ptr<const StoredChunk>& chunk) {
  drop_expired();
  windows_.push_back({chunk});
}

void PushQueue::drop_expired() {
  const auto first = windows_.begin() + (is_in_turn_ ? 1 : 0);
  const auto end =
      std::remove_if(first, windows_.end(), [](const Waiting& window) { return window.chunk.expired(); });
  tally_.expired += static_cast<uint64_t>(windows_.end() - end);
  windows_.erase(end, windows_.end());
}

void PushQueue::hold_all() {
  for (Waiting& window : windows_) window.held = window.chunk.lock();
}

void PushQueue::give_up() {
  tally_.expired += windows_.size();
  windows_.clear();
  is_in_turn_ = false;
}

std::optional<PushQueue::Turn> PushQueue::begin_turn(Nanos now) {
  if (now < next_attempt()) return std::nullopt;
  drop_expired();
  if (windows_.empty()) return std::nullopt;
  is_in_turn_ = true;
  return Turn{windows_.front().chunk.lock(), windows_.front().requests_done};
}

void PushQueue::end_turn(const PushOutcome& outcome, bool was_last_request, size_t unpacked_size, Nanos now) {
  // Half of what Pyroscope allows a tenant, so that catching up brings no refusals of its own.
  constexpr auto kBytesPerSecond = static_cast<Nanos>(2 * kMegabyte);
  using enum PushOutcome::Kind;
  is_in_turn_ = false;
  if (outcome.kind == kDeferred || outcome.kind == kUnanswered) return back_off(outcome, now);
  back_off_ = 0;
  next_attempt_ = now + static_cast<Nanos>(unpacked_size) * kSecond / kBytesPerSecond;
  Waiting& window = windows_.front();
  window.requests_done++;
  window.was_refused |= outcome.kind == kRefused;
  if (!was_last_request) return;
  (window.was_refused ? tally_.refused : tally_.sent)++;
  windows_.pop_front();
}

void PushQueue::end_unreadable_turn() {
  is_in_turn_ = false;
  tally_.expired++;
  windows_.pop_front();
}

// The jitter keeps a fleet from coming back all at once.
void PushQueue::back_off(const PushOutcome& outcome, Nanos now) {
  constexpr Nanos kShortest = 500 * kMillisecond;
  constexpr Nanos kLongest = kMinute;
  constexpr Nanos kLongestAskedFor = kHour;
  constexpr int kDeferralsInARow = 5;
  tally_.retries++;
  back_off_ = std::clamp(2 * back_off_, kShortest, kLongest);
  earliest_allowed_ = now + std::min(outcome.retry_after, kLongestAskedFor);
  next_attempt_ = std::max(earliest_allowed_,
                           now + std::uniform_int_distribution<Nanos>(back_off_ / 2, back_off_)(random_));
  // The server may never take this one, which must not hold up the others.
  if (outcome.kind == PushOutcome::Kind::kDeferred && ++windows_.front().deferrals % kDeferralsInARow == 0)
    std::rotate(windows_.begin(), windows_.begin() + 1, windows_.end());
}

}  // namespace nfr::jfr
