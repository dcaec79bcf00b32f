#pragma once

#include "jfr/periodic/process_tree.hpp"
#include "unwind/walker.hpp"

namespace nfr::jfr {

struct Losses {
  uint64_t bytes = 0;
  uint64_t samples = 0;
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
  Losses lost;
};

// Turns what a source has captured into events, and accounts for what it has not.
class SampleWriter {
 public:
  SampleWriter(ChunkWriter& writer, const Settings& settings, ProcessTree& tree)
      : writer_(writer), settings_(settings), tree_(tree) {}

  void set_stack_depth(size_t frames) { stack_depth_ = frames; }

  // Valid until the next call.
  const Walk& unwind(const StackSample& sample, const ModuleMap& modules) {
    return walker_.walk(sample, modules, stack_depth_);
  }
  // One event for each interval in `weight`, so that a reader which only counts them gets CPU time.
  void write(RecordedProcess& process, ThreadId thread, Nanos time, Nanos weight, const Walk& walk);

  void write_crash(RecordedProcess& process, ThreadId thread, Nanos time, const Crash& crash,
                   const Walk& walk);
  // The thread and stack of the root's crash by `signal`, if it is in the open chunk.
  std::pair<PoolKey, PoolKey> root_crash(int signal) const;

  void write_loss(Nanos now, Losses lost, std::string_view reason);
  // For events that had been written but could not be stored.
  void take_back(uint64_t samples, Losses reported);
  // The part of `cpu_used`, a running total, that neither a sample nor an earlier call accounts for.
  void write_unsampled(Nanos now, Nanos cpu_used);

  // The same part, left out because no recording was running.
  void skip_unsampled(Nanos cpu_used) {
    skipped_cpu_ = cpu_used - totals_.sampled_cpu - totals_.unsampled_cpu;
  }

  const SamplingTotals& totals() const { return totals_; }

 private:
  // The frames at one address: more than one where calls were inlined.
  struct EncodedFrames {
    std::string bytes;
    size_t count = 0;
  };

  PoolKey stack_key(const Walk& walk, bool& truncated);
  const EncodedFrames& encode(const WalkedFrame& frame);

  ChunkWriter& writer_;
  const Settings& settings_;
  ProcessTree& tree_;
  size_t stack_depth_ = 1;
  Walker walker_;
  SamplingTotals totals_;
  Nanos skipped_cpu_ = 0;
  struct {
    uint64_t chunk = 0;
    int signal = 0;
    PoolKey thread{};
    PoolKey stack{};
  } root_crash_;

  // By module id and address in the file; for one chunk, like the keys in them.
  HashMap<std::pair<uint64_t, uint64_t>, EncodedFrames> frames_;
  uint64_t frames_chunk_ = 0;
  std::string stack_;
};

}  // namespace nfr::jfr
