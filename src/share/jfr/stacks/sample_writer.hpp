#pragma once

#include "jfr/process/unsampled_account.hpp"
#include "jfr/recorder/loss_log.hpp"
#include "jfr/stacks/instruction_counts.hpp"
#include "jfr/stacks/stack_writer.hpp"
#include "runtime/program_end.hpp"
#include "utilities/unnamed_code.hpp"

namespace nfr::jfr {

// Stands for time in the system that has no stack.
inline constexpr std::string_view kSystemTimeLabel = "[system time]";

struct Crash {
  int signal = 0;
  int code = 0;
  Address address = 0;
};

struct SampleTotals {
  uint64_t samples = 0;
  uint64_t truncated = 0;
  Nanos sampled_cpu = 0;
  Nanos unsampled_cpu = 0;
  // The part of sampled_cpu that is system time without a stack.
  Nanos stackless_cpu = 0;
  // As far as unsampled_cpu can be traced.
  std::vector<UnsampledProgram> unsampled_programs;
  std::vector<UnnamedCode> unnamed;
  uint64_t crashes = 0;
};

// The times that a source has kept a thread from running, and their sum.
struct Pauses {
  uint64_t count = 0;
  Nanos length = 0;
};

// It is told how running threads spend their time.
class SampleObserver {
 public:
  virtual ~SampleObserver() = default;

  virtual void on_cpu_sample(ProcessId process, ThreadId thread, Nanos time, Nanos weight,
                             const StackId& stack) = 0;
  virtual void on_pause(ProcessId process, ThreadId thread, Pauses pauses) = 0;
};

// Writes CPU samples and crashes, and accounts for the CPU time that has no sample.
class SampleWriter {
 public:
  SampleWriter(ChunkWriter& writer, const Settings& settings, StackWriter& stacks, LossLog& losses)
      : writer_(writer), settings_(settings), stacks_(stacks), losses_(losses) {}

  // One event for each interval in `weight`, so that a reader which only counts them gets CPU time.
  void write(RecordedProcess& process, ThreadId thread, Nanos time, Nanos weight, const StackId& stack);
  // For time that is known from counters alone. The thread may have left the table.
  void write_system_time(RecordedProcess& process, RecordedThread& thread, Nanos time, Nanos weight,
                         const StackId& stack);

  void count_pause(ProcessId process, ThreadId thread, Pauses pauses) {
    if (observer_ != nullptr) observer_->on_pause(process, thread, pauses);
  }
  void set_observer(SampleObserver* observer) { observer_ = observer; }

  void write_crash(RecordedProcess& process, ThreadId thread, Nanos time, const Crash& crash,
                   const StackId& stack);
  // With the thread and stack of the root's crash, if that is what ended it.
  void write_shutdown(Nanos now, const os::ProgramEnd& end, const std::string& reason);

  // Before a chunk ends, once no event is held.
  void write_instruction_counts(Nanos now) { instructions_.write(now); }
  // Counts the samples that have been dropped while memory was short.
  void write_dropped(Nanos now);
  // For samples that had been written but could not be stored.
  void take_back(uint64_t samples);
  // Unsampled time whose events were not stored is written again.
  void on_flush(bool is_stored) {
    if (!is_stored) totals_.unsampled_cpu -= unflushed_unsampled_;
    unflushed_unsampled_ = 0;
  }
  // The part of `cpu_used`, a running total, that neither a sample nor an earlier call accounts for.
  void write_unsampled(Nanos now, Nanos cpu_used, UnsampledAccount& account);
  // The same part, left out because no recording was running.
  void skip_unsampled(Nanos cpu_used) {
    skipped_cpu_ = cpu_used - totals_.sampled_cpu - totals_.unsampled_cpu;
  }

  const SampleTotals& totals() const { return totals_; }

 private:
  Nanos write_samples(RecordedProcess& process, RecordedThread& thread, Nanos time, Nanos weight,
                      const StackId& stack);
  void count_unnamed(const Stack& stack, uint64_t samples);

  ChunkWriter& writer_;
  const Settings& settings_;
  StackWriter& stacks_;
  LossLog& losses_;
  InstructionCounts instructions_{writer_};
  SampleTotals totals_;
  Nanos skipped_cpu_ = 0;
  Nanos unflushed_unsampled_ = 0;
  uint64_t dropped_ = 0;
  struct {
    int signal = 0;
    SharedThreadLabel thread;
    StackId stack;
  } root_crash_;
  SampleObserver* observer_ = nullptr;
};

}  // namespace nfr::jfr
