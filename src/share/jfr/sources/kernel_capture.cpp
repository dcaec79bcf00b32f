#include "jfr/sources/kernel_capture.hpp"

#include "runtime/process/process_memory.hpp"

namespace nfr::jfr {

Capture capture_of(const os::KernelRecord& sample, const os::KernelBatch& batch, RecordedProcess& process) {
  Capture capture{process, sample.thread, sample.time, {}, ModuleReports::kMappings, sample.kernel_frames};
  capture.is_between_programs =
      !sample.kernel_frames.empty() && sample.stack_size == 0 &&
      (!sample.has_top || process.address_space.reported().find(sample.top.pc) == nullptr);
  if (sample.has_top && !capture.is_between_programs) {
    capture.stack = {sample.top, sample.top.registers[kCpuAbi.stack_pointer],
                     slice(batch.stacks, sample.stack_offset, sample.stack_size)};
    capture.stack->chained_returns = sample.chained_returns;
  }
  return capture;
}

void StackUncoverer::uncover(const Capture& capture) {
  constexpr Nanos kPeriod = 25 * kMillisecond;
  constexpr Address kMinPageSize = 4096;
  constexpr size_t kMaxCopySize = 64 << 10;
  if (!capture.stack || capture.time < next_time_) return;
  const Address end = capture.stack->stack_address + capture.stack->stack.size();
  if (end % kMinPageSize != 0) return;
  std::vector<uint8_t> discarded(kMaxCopySize);
  os::read_memory(capture.process.id, capture.thread, end, discarded);
  next_time_ = capture.time + kPeriod;
}

}  // namespace nfr::jfr
