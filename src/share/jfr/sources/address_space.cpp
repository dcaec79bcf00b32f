#include "jfr/sources/address_space.hpp"

#include "runtime/machine/clock.hpp"
#include "runtime/process/inspection.hpp"
#include "runtime/process/process_memory.hpp"

namespace nfr::jfr {
namespace {

// A stack that lies in something far larger, such as a heap, is a coroutine's.
constexpr size_t kCopyFromHeap = 64 << 10;
// Generated code would otherwise cost a search for every sample.
constexpr Nanos kPauseAfterVainSearch = 200 * kMillisecond;

}  // namespace

size_t StackExtents::size_above(Address stack_pointer) const {
  const auto end = std::ranges::upper_bound(ends_, stack_pointer);
  const bool is_stack = end != ends_.end() && *end - stack_pointer <= kLargestCopy;
  return is_stack ? *end - stack_pointer : kCopyFromHeap;
}

// Its rights may have been read long ago, so one that is gone is not taken for root.
ModuleCache::Files AddressSpace::files_of(ProcessId process) {
  ModuleCache::Files files = os::files_of(process, files_.get());
  if (!files->is_gone()) files_ = files;
  return files->is_gone() && files->is_privileged() ? os::files_of(process) : files;
}

void AddressSpace::forget_program() {
  ModuleCache::Files files = std::move(files_);
  *this = {};
  files_ = std::move(files);
}

void AddressSpace::refresh(ProcessId process, ModuleCache& cache) {
  Result<os::MemoryLayout> layout = os::memory_layout(process);
  if (!layout) return;
  extents_ = std::make_shared<StackExtents>(std::move(layout->writable_ends));
  if (layout->code == mappings_) return;
  auto modules = std::make_shared<ModuleMap>();
  const ModuleCache::Files files = files_of(process);
  for (const os::CodeMapping& mapping : layout->code) {
    const MappedModule* known = modules_->find(mapping.start);
    const bool is_unchanged = known != nullptr && std::ranges::find(mappings_, mapping) != mappings_.end();
    if (const auto mapped = is_unchanged ? std::optional(*known) : cache.find(files, mapping))
      modules->add(*mapped);
  }
  modules_ = std::move(modules);
  mappings_ = std::move(layout->code);
  verified_.clear();
}

void AddressSpace::map(ProcessId process, const os::CodeMapping& mapping, ModuleCache& cache) {
  const std::optional<MappedModule> mapped =
      mapping.path.empty() ? std::nullopt : cache.find(files_of(process), mapping);
  const MappedModule* known = modules_->find(mapping.start);
  // A change of rights is reported like a new mapping.
  if (mapped && known != nullptr && known->module == mapped->module && known->bias == mapped->bias) return;
  const auto [start, end] =
      mapped ? std::pair(mapped->start, mapped->end) : std::pair(mapping.start, mapping.end);
  if (!mapped && !modules_->overlaps(start, end)) return;
  auto modules = std::make_shared<ModuleMap>(*modules_);
  modules->remove(start, end);
  if (mapped) modules->add(*mapped);
  modules_ = std::move(modules);
  mappings_.clear();
}

// A module that was in place after the stack was copied is taken to have been there then.
const MappedModule* AddressSpace::find_replaced(ProcessId process, ThreadId thread, Nanos time,
                                                const Walk& walk) {
  const MappedModule* last = nullptr;
  for (const WalkedFrame& frame : walk.frames) {
    if (frame.module == nullptr || std::exchange(last, frame.module) == frame.module) continue;
    Nanos& verified = verified_[frame.module->module->id()];
    if (verified >= time || !frame.module->is_whole()) continue;
    verified = os::monotonic_time();
    if (ModuleCache::compare_head(*frame.module->module, process, thread, frame.module->start) == false)
      return frame.module;
  }
  return nullptr;
}

const Walk& AddressSpace::unwind_checked(RecordedProcess& process, ThreadId thread, Nanos time,
                                         const StackSample& sample, const SampleSink& sink) {
  const Walk& walk = sink.samples.unwind(sample, *modules_);
  if (const MappedModule* replaced = find_replaced(process.id, thread, time, walk)) {
    // Nothing tells whether the stacks copied so far ran in the old module or in the new one.
    map(process.id, {replaced->start, replaced->end}, sink.modules);
    next_refresh_ = os::monotonic_time();
    return sink.samples.unwind(sample, *modules_);
  }
  const bool has_unknown_code =
      std::ranges::find(walk.frames, nullptr, &WalkedFrame::module) != walk.frames.end();
  if ((walk.reached_root && !has_unknown_code) || time < next_refresh_) return walk;

  const std::shared_ptr<const ModuleMap> before = modules_;
  refresh(process.id, sink.modules);
  next_refresh_ = os::monotonic_time() + (modules_ == before ? kPauseAfterVainSearch : 0);
  return modules_ == before ? walk : sink.samples.unwind(sample, *modules_);
}

}  // namespace nfr::jfr
