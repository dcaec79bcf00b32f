#pragma once

#include <random>

#include "jfr/recorder/repository.hpp"
#include "jfr/service/outlets/with_push/push_outcome.hpp"

namespace nfr::jfr {

// Which window is sent next, and when. A window is a chunk, and the queue keeps none alive: the recording's
// own limits say how long an outage may last, and waiting costs no memory.
class PushQueue {
 public:
  struct Tally {
    uint64_t sent = 0;
    // By the server, wholly or in part.
    uint64_t refused = 0;
    // The recording let go of them first, or they could not be read.
    uint64_t expired = 0;
    uint64_t retries = 0;
  };

  // A window is encoded the same way each time, so its requests have numbers.
  struct Turn {
    std::shared_ptr<const StoredChunk> chunk;
    size_t request = 0;
  };

  explicit PushQueue(uint32_t seed) : random_(seed) {}

  void add(const std::shared_ptr<const StoredChunk>& chunk);
  // The recording is going, so from now on the queue does keep them.
  void hold_all();
  // Counts all as expired.
  void give_up();

  size_t size() const { return windows_.size(); }
  // kForever if there is nothing to send.
  Nanos next_attempt() const { return windows_.empty() ? kForever : next_attempt_; }
  // For a last try. Only a time that the server has named still holds.
  void hurry() { next_attempt_ = std::min(next_attempt_, earliest_allowed_); }

  // Nothing unless one is due. One of the two calls below must follow.
  std::optional<Turn> begin_turn(Nanos now);
  void end_turn(const PushOutcome& outcome, bool was_last_request, size_t unpacked_size, Nanos now);
  void end_unreadable_turn();

  const Tally& tally() const { return tally_; }

 private:
  struct Waiting {
    std::weak_ptr<const StoredChunk> chunk;
    std::shared_ptr<const StoredChunk> held;
    size_t requests_done = 0;
    int deferrals = 0;
    bool was_refused = false;
  };

  void drop_expired();
  void back_off(const PushOutcome& outcome, Nanos now);

  std::deque<Waiting> windows_;
  bool is_in_turn_ = false;
  Nanos next_attempt_ = 0;
  Nanos earliest_allowed_ = 0;
  // 0 after a request that was answered for good.
  Nanos back_off_ = 0;
  std::minstd_rand random_;
  Tally tally_;
};

}  // namespace nfr::jfr
