#pragma once

#include "jfr/process/process_table.hpp"
#include "jfr/stacks/instruction_counts.hpp"

namespace nfr::jfr {

struct LossCounts {
  uint64_t bytes = 0;
  uint64_t samples = 0;
  // Of the program's own.
  uint64_t events = 0;
};

struct Crash {
  int signal = 0;
  int code = 0;
  Address address = 0;
};

struct SamplingTotals {
  uint64_t samples = 0;
  uint64_t truncated = 0;
  Nanos sampled_cpu = 0;
  Nanos unsampled_cpu = 0;
  // The part of sampled_cpu that is system time without a stack.
  Nanos stackless_cpu = 0;
  LossCounts lost;
  uint64_t application_events = 0;
};

// It is told how running threads spend their time.
class SampleObserver {
 public:
  virtual ~SampleObserver() = default;

  virtual void on_cpu_sample(ProcessId process, ThreadId thread, Nanos time, Nanos weight, PoolKey stack) = 0;
  virtual void on_pause(ProcessId process, ThreadId thread, Nanos length) = 0;
};

// Turns what a source has captured into events, and accounts for what it has not.
class SampleWriter {
 public:
  SampleWriter(ChunkWriter& writer, const Settings& settings, ProcessTable& tree)
      : writer_(writer), settings_(settings), tree_(tree), stacks_(writer) {}

  StackEncoder& stacks() { return stacks_; }
  InstructionCounts& instructions() { return instructions_; }

  // Valid until the next call.
  const Walk& unwind(const StackSample& sample, const ModuleMap& modules);
  // One event for each interval in `weight`, so that a reader which only counts them gets CPU time.
  // The kernel's frames come leaf first.
  void write(RecordedProcess& process, ThreadId thread, Nanos time, Nanos weight, const Walk& walk,
             std::span<const Address> kernel_frames = {});
  // For time that is known from counters alone. Its stack is the thread's root and `[system time]`.
  // The thread may have left the tree.
  void write_system_time(RecordedProcess& process, RecordedThread& thread, Nanos time, Nanos weight);

  // The source has kept a thread from running for this long.
  void count_pause(ProcessId process, ThreadId thread, Nanos length) {
    if (observer_ != nullptr) observer_->on_pause(process, thread, length);
  }

  void set_observer(SampleObserver* observer) { observer_ = observer; }

  void write_crash(RecordedProcess& process, ThreadId thread, Nanos time, const Crash& crash,
                   const Walk& walk);
  // The thread and stack of the root's crash by `signal`, if it is in the open chunk.
  std::pair<PoolKey, PoolKey> root_crash(int signal) const;

  void write_loss(Nanos now, LossCounts lost, std::string_view reason);
  // Something keeps the source from sampling. What that costs is counted as unsampled.
  void write_problem(Nanos now, std::string problem);
  // The same for a limit that the recorder has met. It is kept however many problems there are.
  void write_shortage(Nanos now, std::string problem);
  // Counts the samples that have been dropped while memory was short.
  void write_dropped(Nanos now);
  void release_caches();
  const std::vector<std::string>& problems() const { return problems_; }
  // For events that had been written but could not be stored.
  void take_back(uint64_t samples, uint64_t application_events, LossCounts reported);
  void count_application_events(uint64_t count) { totals_.application_events += count; }
  // The part of `cpu_used`, a running total, that neither a sample nor an earlier call accounts for.
  void write_unsampled(Nanos now, Nanos cpu_used);

  // The same part, left out because no recording was running.
  void skip_unsampled(Nanos cpu_used) {
    skipped_cpu_ = cpu_used - totals_.sampled_cpu - totals_.unsampled_cpu;
  }

  const SamplingTotals& totals() const { return totals_; }

 private:
  template <typename Stack>
  Nanos write_samples(RecordedProcess& process, RecordedThread& thread, Nanos time, Nanos weight,
                      Stack encode);

  // Empty while memory is short.
  template <typename Stack>
  static std::optional<StackEncoder::Stack> encode_if_it_fits(Stack encode);

  ChunkWriter& writer_;
  const Settings& settings_;
  ProcessTable& tree_;
  StackEncoder stacks_;
  InstructionCounts instructions_{writer_, stacks_};
  Walker walker_;
  SamplingTotals totals_;
  Nanos skipped_cpu_ = 0;
  uint64_t dropped_ = 0;
  struct {
    uint64_t chunk = 0;
    int signal = 0;
    PoolKey thread{};
    PoolKey stack{};
  } root_crash_;
  SampleObserver* observer_ = nullptr;
  std::vector<std::string> problems_;
};

}  // namespace nfr::jfr
