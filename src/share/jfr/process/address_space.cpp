#include "jfr/process/address_space.hpp"

#include "runtime/cpu/cpu_abi.hpp"
#include "runtime/machine/clock.hpp"
#include "runtime/process/inspection.hpp"
#include "runtime/process/process_memory.hpp"

namespace nfr::jfr {
namespace {

// A stack that lies in something far larger, such as a heap, is a coroutine's.
constexpr size_t kCopyFromHeap = 64 << 10;
constexpr Address kSmallestPageSize = 4096;
// Generated code would otherwise cost a search for every sample.
constexpr Nanos kPauseAfterVainRefresh = 200 * kMillisecond;
constexpr Nanos kPauseAfterVainSearch = kSecond;

// Segments may share a page of the file, so a mapping alone does not tell which of them it is.
bool is_segment_of(const MappedModule* known, const MappedModule& found, const os::CodeMapping& mapping) {
  return known != nullptr && known->module == found.module && known->is_whole() &&
         known->module->file().has_mapping(mapping.start - known->bias, mapping.file_offset);
}

// Whether a module is still there although other memory has been made executable within its extent. That may
// be its own data, a gap between its segments, or a copy of its code in huge pages. But the end of a library
// is never reported, so it may also be what has taken its place.
bool outlives(const MappedModule& known, const os::CodeMapping& mapping, ProcessId process) {
  const Module& module = *known.module;
  const Address start = std::max(mapping.start, known.start) - known.bias;
  if (!module.file().has_code_in(start, mapping.end - known.bias)) return true;
  return known.is_whole() &&
         (module.elf().is_program() || ModuleCache::compare_head(module, process, 0, known.start) == true);
}

}  // namespace

size_t StackExtents::size_above(Address stack_pointer) const {
  const auto end = std::ranges::upper_bound(ends_, stack_pointer);
  const bool is_stack = end != ends_.end() && *end - stack_pointer <= kMaxCopySize;
  return is_stack ? *end - stack_pointer : kCopyFromHeap;
}

StackSample StackExtents::copy(ProcessId process, ThreadId thread, const Frame& top,
                               interpreters::StackGap gap, std::vector<uint8_t>& buffer) const {
  const Address stack_pointer = top.registers[kCpuAbi.stack_pointer];
  const size_t above = size_above(stack_pointer);
  const bool has_gap = gap.is_within(stack_pointer, above);
  const auto inner = static_cast<size_t>(has_gap ? gap.start - stack_pointer : above);
  const auto outer = static_cast<size_t>(has_gap ? stack_pointer + above - gap.end : 0);
  buffer.resize(std::max(buffer.size(), outer + kCpuAbi.red_zone + inner));
  const auto read = [&](Address from, size_t to, size_t size) {
    return ByteSpan(buffer.data() + to, os::read_memory(process, thread, from, {buffer.data() + to, size}));
  };
  StackSample sample{top, stack_pointer, {}};
  if (outer > 0) {
    sample.other_address = static_cast<Address>(gap.end);
    sample.other_stack = read(sample.other_address, 0, outer);
  }
  // The red zone may reach into a page that cannot be read.
  for (const Address below : {Address{kCpuAbi.red_zone}, stack_pointer % kSmallestPageSize}) {
    if (below > kCpuAbi.red_zone || !sample.stack.empty()) break;
    sample.stack = read(stack_pointer - below, outer, below + inner);
    if (!sample.stack.empty()) sample.stack_address -= below;
  }
  return sample;
}

// Its rights may have been read long ago, so one that is gone is not taken for root.
ModuleCache::Files AddressSpace::files_of(ProcessId process) {
  ModuleCache::Files files = os::files_of(process, files_.get());
  if (!files->is_gone()) files_ = files;
  return files->is_gone() && files->is_privileged() ? os::files_of(process) : files;
}

void AddressSpace::note_change() {
  has_news_ = true;
  version_++;
}

void AddressSpace::forget_program() {
  ModuleCache::Files files = std::move(files_);
  *this = {};
  files_ = std::move(files);
}

void AddressSpace::expect_agent(ModuleCache::Files files) {
  reported_ = {};
  files_ = std::move(files);
}

void AddressSpace::load(const MappedModule& mapped, bool is_permanent) {
  reported_.load(mapped, is_permanent);
  note_change();
}

void AddressSpace::unload(Address address) { reported_.unload(address, address + 1); }

bool AddressSpace::add_unlisted(ProcessId process, Address address, ModuleCache& cache) {
  if (os::monotonic_time() < next_unlisted_search_) return false;
  for (const os::CodeMapping& mapping : os::code_mappings(process).value_or({})) {
    if (address < mapping.start || address >= mapping.end) continue;
    const std::optional<MappedModule> mapped = cache.find(files_of(process), mapping);
    if (!mapped || !reported_.add_unlisted(*mapped)) continue;
    note_change();
    return true;
  }
  next_unlisted_search_ = os::monotonic_time() + kPauseAfterVainSearch;
  return false;
}

void AddressSpace::map(ProcessId process, const os::CodeMapping& mapping, ModuleCache& cache) {
  place(process, mapping, mapping.path.empty() ? std::nullopt : cache.find(files_of(process), mapping));
}

void AddressSpace::place(ProcessId process, const os::CodeMapping& mapping,
                         const std::optional<MappedModule>& mapped) {
  if (!mapped) {
    std::vector<Address> gone;
    for (const MappedModule& known : reported().modules()) {
      if (known.start < mapping.end && mapping.start < known.end && !outlives(known, mapping, process))
        gone.push_back(known.start);
    }
    for (const Address start : gone) unload(start);
    return;
  }
  const MappedModule* known = reported().find(mapping.start);
  // A change of rights is reported like a new mapping.
  const bool is_known = known != nullptr && known->module == mapped->module && known->bias == mapped->bias;
  if (!is_known && !is_segment_of(known, *mapped, mapping)) load(*mapped, false);
}

void AddressSpace::assume_reported(ProcessId process, ModuleCache& cache) {
  const auto extents = extents_;
  refresh(process, cache);
  // Of a process that is gone, the reports are the best that is known.
  if (extents_ != extents) reported_ = ReportedModules(observed());
}

std::optional<MappedModule> AddressSpace::module_of(ProcessId process, const os::CodeMapping& mapping,
                                                    const ModuleCache::Files& files,
                                                    ModuleCache& cache) const {
  const MappedModule* known = observed().find(mapping.start);
  if (known != nullptr && observed_ != nullptr && std::ranges::count(observed_->mappings, mapping) > 0)
    return *known;
  known = reported().find(mapping.start);
  if (known != nullptr && known->is_whole() &&
      ModuleCache::compare_head(*known->module, process, 0, known->start) == true)
    return *known;
  return cache.find(files, mapping);
}

bool AddressSpace::refresh(ProcessId process, ModuleCache& cache) {
  Result<os::MemoryLayout> layout = os::memory_layout(process);
  // One that has exited has none.
  if (!layout || layout->code.empty()) return false;
  extents_ = std::make_shared<StackExtents>(std::move(layout->writable_ends));
  if (observed_ != nullptr && layout->code == observed_->mappings) return false;
  auto observation = std::make_shared<Observation>();
  const ModuleCache::Files files = files_of(process);
  for (const os::CodeMapping& mapping : layout->code) {
    const std::optional<MappedModule> mapped = module_of(process, mapping, files, cache);
    if (mapped && !is_segment_of(observation->modules.find(mapping.start), *mapped, mapping))
      observation->modules.add(*mapped);
  }
  observation->mappings = std::move(layout->code);
  observed_ = std::move(observation);
  confirmed_.clear();
  note_change();
  return true;
}

bool AddressSpace::refresh_for(ProcessId process, Nanos time, ModuleCache& cache) {
  if (time < next_refresh_) return false;
  const bool has_changed = refresh(process, cache);
  next_refresh_ = os::monotonic_time() + (has_changed ? 0 : kPauseAfterVainRefresh);
  return has_changed;
}

bool AddressSpace::confirm(const MappedModule& mapped, ProcessId process, ThreadId thread, Nanos time) {
  Nanos& confirmed = confirmed_[mapped.module->id()];
  if (confirmed >= time || !mapped.is_whole()) return true;
  confirmed = os::monotonic_time();
  if (ModuleCache::compare_head(*mapped.module, process, thread, mapped.start) != false) return true;
  auto observation = std::make_shared<Observation>(Observation{observed()});
  observation->modules.remove(mapped.start, mapped.end);
  observed_ = std::move(observation);
  version_++;
  // Nothing tells whether the stacks copied so far ran in the old module or in the new one.
  next_refresh_ = os::monotonic_time();
  return false;
}

}  // namespace nfr::jfr
