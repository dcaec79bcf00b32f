// The sampling path. Everything here runs in a signal handler on the program's time.

#include <algorithm>

#include "agent/agent_state.hpp"
#include "runtime/clock.hpp"
#include "runtime/crash_protection.hpp"
#include "runtime/stack_copy.hpp"

namespace nfr::agent {
namespace {

// No system has smaller pages, so a block is readable as a whole or not at all.
constexpr Address kBlock = 4096;
// How far to read a stack whose end is unknown, such as a coroutine's.
constexpr size_t kUnknownStackLimit = size_t{64} << 10;
// While no samples are wanted, the timer still has to notice when they are again.
constexpr Nanos kIdleInterval = 100 * kMillisecond;
constexpr Nanos kShortestInterval = 10 * kMicrosecond;

Nanos wanted_interval() { return g_ring.control()->interval.load(std::memory_order_relaxed); }

Nanos timer_interval(Nanos wanted) {
  return wanted < kShortestInterval || wanted > kDay ? kIdleInterval : wanted;
}

struct StackRange {
  Address start;
  size_t size;
};

StackRange range_to_copy(const AgentThread& thread, const ThreadContext& context, Address stack_pointer) {
  // The red zone, but never the block below, which may not be mapped.
  const Address below = std::min<Address>(kCpuAbi.red_zone, stack_pointer % kBlock);
  const Address start = (stack_pointer - below) & ~(sizeof(Address) - 1);
  const size_t most = g_ring.capacity() / 8 & ~(kBlock - 1);
  if (stack_pointer >= thread.stack_low && stack_pointer < thread.stack_high) {
    // A long stretch may hold the guard page of a coroutine's stack that was carved out of this one.
    if (thread.stack_high - start > 2 * kBlock) agent_port::can_catch_faults(context, false);
    return {start, std::min<size_t>(thread.stack_high - start, most)};
  }
  if (!agent_port::can_catch_faults(context, true)) return {start, 0};
  return {start, std::min(kUnknownStackLimit, most)};
}

// Returns how much could be read.
size_t copy_stack(char* to, StackRange range) {
  volatile size_t copied = 0;
  ThreadCrashProtection::call([&] {
    while (copied < range.size) {
      const Address from = range.start + copied;
      const size_t step = std::min<size_t>(range.size - copied, kBlock - from % kBlock);
      pd_copy_words(to + copied, reinterpret_cast<const void*>(from), step);
      copied = copied + step;
    }
  });
  return copied;
}

bool capture(const AgentThread& thread, const ThreadContext& context, Nanos weight) {
  Frame top;
  uint32_t module_list = kStartupModules;
  if (!pd_get_top_frame_for_profiling(context, top) || !current_module_list(context, module_list))
    return false;

  const StackRange stack = range_to_copy(thread, context, top.registers[kCpuAbi.stack_pointer]);
  auto* record = g_ring.reserve<SampleRecord>(stack.size);
  if (record == nullptr) return false;
  record->time = os::monotonic_time();
  record->weight = weight;
  record->thread = thread.id;
  record->module_list = module_list;
  record->stack_address = stack.start;
  pd_copy_words(&record->top, &top, offsetof(Frame, registers) + kCpuAbi.register_count * sizeof(Address));
  record->stack_size = static_cast<uint32_t>(copy_stack(reinterpret_cast<char*>(record + 1), stack));
  RingWriter::commit(record);
  return true;
}

}  // namespace

// The first expiry falls anywhere in the interval, so that a thread which lives for a fraction of it is
// sampled with that probability. Steps of the golden ratio spread neighbouring threads evenly.
void start_timer(AgentThread& thread) {
  if (!is_recording()) return;
  const Nanos interval = timer_interval(wanted_interval());
  const uint32_t phase = static_cast<uint32_t>(thread.id) * 0x9e3779b9U >> 22;
  agent_port::set_timer(thread, 1 + interval / 1024 * phase, interval);
}

void on_timer(AgentThread& thread, const ThreadContext& context, unsigned periods) {
  if (!is_recording()) {
    agent_port::set_timer(thread, 0, 0);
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
  const Nanos weight = thread.interval * periods;
  if (!capture(thread, context, weight)) {
    g_ring.control()->lost_cpu_time.fetch_add(weight, std::memory_order_relaxed);
  }
}

}  // namespace nfr::agent
