#pragma once

// What the hooks share: taking the caller's stack, random numbers, and a limit on their rate.

#include "agent/capture.hpp"
#include "transport/hook_records.hpp"

namespace nfr::agent {

inline constexpr auto kRelaxed = std::memory_order_relaxed;

// False, and the hooks turn themselves off, once the recorder has gone.
bool are_hooks_wanted();
inline HookControl& hook_control() { return g_ring.control()->hooks; }

// In (0, 1). Each thread of each process has a sequence of its own.
double random_fraction();

// Calls `work` with the registers of a frame that lives meanwhile.
void with_own_frame(void (*work)(const Frame&, const void*), const void* argument);

// Calls fill(record) and commits the record, or else calls lose() if the ring has no room for it.
template <typename Record, typename Fill, typename Lose>
void capture_call(Fill fill, Lose lose) {
  const auto work = [&](AgentThread& thread) {
    const auto take = [&](const Frame& top) {
      Record* record = capture<Record>(thread, ThreadContext{nullptr}, top);
      if (record == nullptr) return lose();
      fill(*record);
      RingWriter::commit(record);
    };
    with_own_frame([](const Frame& top, const void* call) { (*static_cast<decltype(&take)>(call))(top); },
                   &take);
  };
  agent_port::run_uninterrupted(
      [](AgentThread& thread, const void* call) { (*static_cast<decltype(&work)>(call))(thread); }, &work);
}

// Says how often a sampler's distance has to be doubled, for it to hold a rate and to leave room in the ring.
// Each sample carries the distance that it was taken at, so this costs precision and never adds a bias.
// Threads that race here only blur the rate.
class Throttle {
 public:
  // A `rate` of 0 sets no limit.
  void count_sample(Nanos now, int64_t rate);
  unsigned doublings(int64_t rate);

 private:
  // When the samples so far would have been due at that rate.
  std::atomic<Nanos> paid_at_ = 0;
  std::atomic<unsigned> doublings_ = 0;
};

}  // namespace nfr::agent
