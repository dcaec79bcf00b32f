#include "jfr/stacks/stack_encoder.hpp"

#include "runtime/process/inspection.hpp"

namespace nfr::jfr {
namespace {

constexpr size_t kMostCachedFrames = 60000;

}  // namespace

void StackEncoder::begin() {
  if (std::exchange(known_chunk_, writer_.chunk_number()) != writer_.chunk_number() ||
      known_.size() > kMostCachedFrames) {
    known_.clear();
  }
  stack_.clear();
}

void StackEncoder::release_caches() {
  known_ = dense_map<decltype(known_)>();
  kernel_symbols_.reset();
}

const StackEncoder::Frames& StackEncoder::of_module(const Module& module, Address address) {
  const std::pair<uint64_t, uint64_t> place(module.id(), address);
  if (const auto known = known_.find(place); known != known_.end()) return known->second;
  Frames frames;
  for (const SourceFrame& source : module.describe(address)) {
    const PoolKey method =
        writer_.constants().method(module.name(), source.function.qualified, source.function.parameters);
    const FrameType type = source.inlined           ? FrameType::inlined
                           : source.function.is_cpp ? FrameType::cpp
                                                    : FrameType::native;
    Constants::put_frame(frames.bytes, method, source.line, type);
    if (frames.count++ == 0 && source.inlined) frames.inlined = method;
    frames.holder = method;
  }
  return known_.emplace(place, std::move(frames)).first->second;
}

const StackEncoder::Frames& StackEncoder::of_kernel(Address pc) {
  const std::pair<uint64_t, uint64_t> place(0, pc);
  if (const auto known = known_.find(place); known != known_.end()) return known->second;
  Frames frames;
  if (!kernel_symbols_) kernel_symbols_ = KernelSymbols::of_this_kernel();
  const std::string_view name = kernel_symbols_->find(pc);
  Constants::put_frame(frames.bytes,
                       writer_.constants().method("kernel", name.empty() ? "[kernel]" : name, {}), 0,
                       FrameType::kernel);
  frames.count = 1;
  return known_.emplace(place, std::move(frames)).first->second;
}

// Not cached, since an address is used again for other code.
const StackEncoder::Frames& StackEncoder::of_generated_code(RecordedProcess& process, Nanos time,
                                                            Address pc) {
  const std::string_view name = process.generated_code.find(process.id, pc, time);
  Constants& constants = writer_.constants();
  generated_.bytes.clear();
  generated_.count = 1;
  Constants::put_frame(
      generated_.bytes,
      name.empty() ? constants.method("unknown", "[unknown]", {}) : constants.method("jit", name, {}), 0,
      name.empty() ? FrameType::native : FrameType::jit_compiled);
  return generated_;
}

StackEncoder::Stack StackEncoder::encode(RecordedProcess& process, Nanos time, const Walk& walk,
                                         std::span<const Address> kernel_frames) {
  begin();
  size_t count = 0;
  const auto add = [&](const Frames& frames) {
    if (count > 0 && count + frames.count > depth_) return false;
    stack_ += frames.bytes;
    count += frames.count;
    return true;
  };
  bool truncated = !walk.reached_root;
  for (size_t index = 0; index < kernel_frames.size(); index++) {
    // A return address may already be the next function's.
    const Frames& frames = of_kernel(kernel_frames[index] - (index > 0 ? 1 : 0));
    // Where the kernel hides its names, one frame says it all.
    if (stack_ != frames.bytes && !add(frames)) truncated = true;
  }
  for (const WalkedFrame& frame : walk.frames) {
    if (add(frame.module != nullptr ? of_module(*frame.module->module, frame.pc - frame.module->bias)
                                    : of_generated_code(process, time, frame.pc))) {
      continue;
    }
    truncated = true;
    break;
  }
  // Readers expect a frame.
  if (count == 0) add(of_generated_code(process, time, 0));
  return {writer_.constants().stack(truncated, count, stack_), truncated};
}

StackEncoder::Stack StackEncoder::placeholder(std::string_view label, const ThreadRoot& root) {
  begin();
  Constants::put_frame(stack_, writer_.constants().method("kernel", label, {}), 0, FrameType::kernel);
  size_t count = 1;
  if (root.module != nullptr) {
    const Frames& frames = of_module(*root.module, root.address);
    stack_ += frames.bytes;
    count += frames.count;
  }
  return {writer_.constants().stack(false, count, stack_), false};
}

}  // namespace nfr::jfr
