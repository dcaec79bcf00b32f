#include "runtime/process/thread_probe.hpp"

#include "runtime/cpu/top_frame.hpp"
#include "runtime/machine/clock.hpp"
#include "runtime/process/inspection.hpp"
#include "runtime/process/process_memory.hpp"
#include "utilities/hash_map.hpp"
#include "windows/thread_context.hpp"

namespace nfr::os {
namespace {

// Windows charges a whole tick of its clock, 15.6 ms, to the thread that the tick finds on a processor.
constexpr Nanos kTwoClockTicks = 32 * kMillisecond;

// Of the stack, this much tells two waits at the same depth apart.
constexpr size_t kComparedStackBytes = 2048;
// Other threads may write to that stack. They must not make it seem to move while it is being copied.
constexpr Nanos kStackComparisonPause = 4 * kMillisecond;

// Only the times of one thread can be had cheaply, so it counts as running while they grow. Once its waits
// are followed, its registers are read instead, for which it is not suspended. It waits if it is in a system
// call.
class TimesProbe : public ThreadProbe {
 public:
  TimesProbe(ProcessId process, ThreadId id, Handle thread)
      : process_(process),
        id_(id),
        thread_(std::move(thread)),
        times_(times_of_thread(thread_).value_or({})) {}

  void follow_waits() override {
    // Its registers would be those of the layer that runs it.
    if (has_native_word_size(process_)) readable_ = open_thread(process_, id_, THREAD_GET_CONTEXT);
  }

  std::optional<ThreadActivity> activity() override {
    const Result<CpuTimes> times = times_of_thread(thread_);
    if (!times || thread_.is_signaled()) return std::nullopt;
    if (times->total() != times_.total()) running_until_ = monotonic_time() + kTwoClockTicks;
    times_ = *times;
    return ThreadActivity{.cpu = times_.total(), .position = readable_ ? read_position() : 0};
  }

  ThreadState state() override {
    if (thread_.is_signaled()) return ThreadState::kEnded;
    if (readable_) return is_in_call_ ? ThreadState::kSleeping : ThreadState::kRunning;
    return monotonic_time() < running_until_ ? ThreadState::kRunning : ThreadState::kSleeping;
  }

  ThreadWait wait() override {
    if (!is_in_call_) return {};
    return {.pc = top_.pc, .stack_pointer = top_.registers[kCpuAbi.stack_pointer]};
  }

  const Frame* registers() const override { return is_in_call_ ? &top_ : nullptr; }

  Nanos system_time() override { return times_.system; }

 private:
  uint64_t read_position() {
    CONTEXT context{};
    context.ContextFlags = kUnwindingRegisters;
    is_in_call_ = GetThreadContext(readable_.get(), &context) &&
                  pd_get_top_frame_for_profiling({&context}, top_) && is_in_system_call(context);
    // One that runs, or could, is never where it was.
    if (!is_in_call_) return ++moves_;
    const Address stack_pointer = top_.registers[kCpuAbi.stack_pointer];
    if (monotonic_time() >= next_stack_comparison_) {
      uint8_t stack[kComparedStackBytes];
      stack_hash_ = MixingHash()(as_text({stack, read_memory(process_, id_, stack_pointer, stack)}));
      next_stack_comparison_ = monotonic_time() + kStackComparisonPause;
    }
    return MixingHash()(uint64_t{top_.pc}) ^ stack_pointer ^ stack_hash_;
  }

  ProcessId process_;
  ThreadId id_;
  Handle thread_;
  CpuTimes times_;
  Nanos running_until_ = 0;

  Handle readable_;
  // As of the last activity().
  bool is_in_call_ = false;
  Frame top_{};
  uint64_t moves_ = 0;
  uint64_t stack_hash_ = 0;
  Nanos next_stack_comparison_ = 0;
};

}  // namespace

Result<std::unique_ptr<ThreadProbe>> probe_thread(ProcessId process, ThreadId thread) {
  Handle handle = open_thread(process, thread);
  if (!handle) return windows_error();
  return std::make_unique<TimesProbe>(process, thread, std::move(handle));
}

}  // namespace nfr::os
