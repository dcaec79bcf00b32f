#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/cpu/cpu_abi.hpp"
#include "runtime/process/counter.hpp"
#include "runtime/process/process.hpp"

namespace nfr::os {

struct KernelRecord {
  enum class Kind { kSample, kMapping, kThreadName, kExec, kStart, kEnd };

  Kind kind = Kind::kSample;
  Nanos time = 0;
  ProcessId process = 0;
  ThreadId thread = 0;

  // Of a sample. There is no top frame while a program is being replaced, or in one of another word size.
  bool has_top = false;
  Frame top{};
  // In KernelBatch::stacks. It begins at the stack pointer.
  size_t stack_offset = 0;
  size_t stack_size = 0;
  // Leaf first; empty in user code.
  std::vector<Address> kernel_frames;
  // What the program's frame pointers lead to, if that was asked for.
  std::vector<Address> chained_returns;
  // Of a ProcessorSampler's sample: it changes when the thread moves to another group. 0 if it is unknown.
  uint64_t control_group = 0;

  // Code without a file has an empty path.
  CodeMapping mapping;
  // Of a thread, or of the program that it has begun to run.
  std::string name;
  // Who started the thread: a new process if `parent_process` is another.
  ProcessId parent_process = 0;
  ThreadId parent_thread = 0;
};

struct KernelBatch {
  std::vector<KernelRecord> records;
  std::vector<uint8_t> stacks;
  // Those that found no room.
  uint64_t lost_records = 0;
  // Samples that the system refused to take, since they came faster than it allows. The reason is for a user.
  uint64_t throttled_samples = 0;
  std::string throttling_reason;
  // A processor has come online, and only a sampler that is opened from now on sees it.
  bool lacks_processor = false;
};

// The system's own profiler. It samples each thread once an interval of its CPU time, and puts nothing into
// the process. Whatever ends the recorder ends the sampling.
class KernelSampler {
 public:
  virtual ~KernelSampler() = default;

  // If not, an interval that ends in the system gives no sample.
  virtual bool sees_system_time() const = 0;
  // Also follows the threads and processes that it starts from now on; following one twice does no harm.
  // With `from_exec`, only once it runs another program. A thread that is gone is no failure.
  // `with_chain` is only for code that keeps frame pointers: elsewhere that register may point at a device.
  virtual Status follow(ThreadId thread, bool from_exec, bool with_chain) = 0;
  // Replaces the batch by what has happened since the last call, in order of time. Records keep for seconds.
  virtual void take(KernelBatch& batch) = 0;
};

Result<std::unique_ptr<KernelSampler>> open_kernel_sampler(Nanos interval);
// One that samples a thread each time that the counter has gone up by `period`. It does not know how many
// samples throttling has cost, so `throttled_samples` only says that there were some.
Result<std::unique_ptr<KernelSampler>> open_counter_sampler(Counter counter, uint64_t period);

}  // namespace nfr::os
