// The sampling path. Everything here runs in a signal handler on the program's time.

#include "agent/capture.hpp"

#include <algorithm>
#include <utility>

namespace nfr::agent {
namespace {

constexpr Address kMaxOvershoot = Address{1} << 20;
// While no samples are wanted, the timer still has to notice when they are again.
constexpr Nanos kIdleInterval = 100 * kMillisecond;
constexpr Nanos kMinInterval = 10 * kMicrosecond;

Nanos wanted_interval() { return g_ring.control()->interval.load(std::memory_order_relaxed); }

Nanos timer_interval(Nanos wanted) { return wanted < kMinInterval || wanted > kDay ? kIdleInterval : wanted; }

size_t largest_copy() { return g_ring.capacity() / 8 & ~(kBlock - 1); }

template <typename Record>
Record* capture_interrupted(AgentThread& thread, const ThreadContext& context) {
  Frame top;
  return pd_get_top_frame_for_profiling(context, top) ? capture<Record>(thread, context, top) : nullptr;
}

}  // namespace

StackRange range_to_copy(const AgentThread& thread, const ThreadContext& context, Address stack_pointer) {
  // A call has no red zone in use.
  const Address start = context.native != nullptr ? start_of_red_zone(stack_pointer, context) : stack_pointer;
  if (stack_pointer >= thread.stack_low && stack_pointer < thread.stack_high) {
    // A long stretch may hold the guard page of a coroutine's stack that was carved out of this one.
    if (thread.stack_high - start > 2 * kBlock && context.native != nullptr)
      agent_port::can_catch_faults(context, false);
    return range_of_own_stack(start, thread.stack_high, largest_copy());
  }
  if (!agent_port::can_catch_faults(context, true)) return {start, 0};
  return range_of_unknown_stack(start, largest_copy(), true);
}

// After an overflow the stack pointer has passed the end of the stack.
StackRange range_at_crash(const AgentThread& thread, const ThreadContext& context, Address stack_pointer) {
  const bool near_own_stack =
      stack_pointer < thread.stack_high && stack_pointer + kMaxOvershoot >= thread.stack_low;
  if (!near_own_stack || !agent_port::can_catch_faults(context, true))
    return range_to_copy(thread, context, stack_pointer);
  char word[sizeof(Address)];
  Address start = stack_pointer & ~(sizeof(Address) - 1);
  while (start < thread.stack_high && copy_stack(word, {start, sizeof word}) == 0)
    start += kBlock - start % kBlock;
  return range_of_own_stack(start, thread.stack_high, largest_copy());
}

// The first expiry falls anywhere in the interval, so that a thread which lives for a fraction of it is
// sampled with that probability. Steps of the golden ratio spread neighbouring threads evenly.
void start_timer(AgentThread& thread) {
  if (!is_recording()) return;
  const Nanos interval = timer_interval(wanted_interval());
  const uint32_t phase = static_cast<uint32_t>(thread.id) * 0x9e3779b9U >> 22;
  agent_port::set_timer(thread, 1 + interval / 1024 * phase, interval);
}

void on_timer(AgentThread& thread, const ThreadContext& context, SampleOrigin origin, unsigned periods) {
  if (!is_recording()) {
    agent_port::set_timer(thread, 0, 0);
    agent_port::release_shared_memory();
    return;
  }
  const Nanos wanted = wanted_interval();
  if (timer_interval(wanted) != thread.interval) {
    // This expiry measured a time of which an unknown part was not to be recorded.
    const Nanos old_interval = thread.interval;
    start_timer(thread);
    if (thread.interval != old_interval) return;
  }
  if (wanted == 0) return;
  thread.untold_time += thread.interval * periods;
  // The recorder's timer samples the program's own code, so there the tick has only to count.
  const bool had_timer = std::exchange(thread.has_recorder_timer, origin == SampleOrigin::kRecorderTimer);
  if (had_timer && origin == SampleOrigin::kTick) return;
  const Nanos weight = std::exchange(thread.untold_time, 0);
  if (auto* record = capture_interrupted<SampleRecord>(thread, context)) {
    record->weight = weight;
    record->origin = origin;
    RingWriter::commit(record);
  } else {
    g_ring.control()->lost_cpu_time.fetch_add(weight, std::memory_order_relaxed);
    // A recorder that dies before it has taken the ring cuts no lifeline.
    if (g_ring.control()->lifeline == 0) g_ring.control()->closed = 1;
  }
}

void on_crash(AgentThread& thread, const ThreadContext& context, int signal, int code, Address address) {
  if (auto* record = is_recording() ? capture_interrupted<CrashRecord>(thread, context) : nullptr) {
    record->signal = signal;
    record->code = code;
    record->address = address;
    RingWriter::commit(record);
  }
}

}  // namespace nfr::agent
