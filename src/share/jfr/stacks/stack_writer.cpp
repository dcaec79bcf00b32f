#include "jfr/stacks/stack_writer.hpp"

#include "runtime/memory_reserve.hpp"
#include "runtime/shortage.hpp"
#include "utilities/log.hpp"
#include "utilities/units.hpp"

namespace nfr::jfr {
namespace {

constexpr size_t kMaxNamedPlaces = 60000;
// A thread costs about as much as ten samples, so fewer held events than this wait for the next flush.
constexpr size_t kEventsWorthABatch = 256;
constexpr size_t kMaxHeldBytes = 32 * kMegabyte;
constexpr size_t kMinRoomForHolding = kMegabyte;
// An estimate, without its frames.
constexpr size_t kHeldEventSize = 256;

}  // namespace

StackWriter::StackWriter(ChunkWriter& writer, StackTable& stacks, std::vector<std::string> debug_directories)
    : writer_(writer),
      stacks_(stacks),
      may_use_thread_(os::buffer_size_within_limits(kMaxHeldBytes) >= kMinRoomForHolding),
      most_held_bytes_(may_use_thread_ ? os::buffer_size_within_limits(kMaxHeldBytes) : 0),
      namer_(std::move(debug_directories)) {}

bool StackWriter::look_alike(const Stack& first, const Stack& second) const {
  const PoolKey key = first.keys.in(writer_).stack;
  return &first == &second || (key != PoolKey::kNull && key == second.keys.in(writer_).stack);
}

// Empty if a name is missing, which has then been asked for.
std::optional<StackKeys> StackWriter::keys_of(const Stack& stack) try {
  StackKeys& known = stack.keys.in(writer_);
  if (known.stack != PoolKey::kNull) return known;
  const std::optional<StackKeys> keys = encode(stack);
  if (keys) known = *keys;
  return keys;
} catch (const std::bad_alloc&) {
  os::note_shortage(os::Shortage::kMemory);
  return StackKeys();
}

std::optional<StackKeys> StackWriter::encode(const Stack& stack) {
  StackKeys keys{.is_truncated = !stack.reaches_root};
  encoded_.clear();
  size_t count = 0;
  bool is_named = true;
  for (const StackFrame& frame : stack.frames) {
    const NamedPlace& place = place_of(stack, frame);
    is_named = is_named && place.count > 0;
    // Where the kernel hides its names, one frame says it all.
    if (!is_named || (frame.kind == FrameKind::kKernel && encoded_ == place.bytes)) continue;
    if (count == 0) {
      keys.leaf_function = place.function;
      keys.leaf_inlined = place.inlined;
    } else if (count + place.count > depth_) {
      keys.is_truncated = true;
      break;
    }
    encoded_ += place.bytes;
    count += place.count;
  }
  if (!is_named) return std::nullopt;
  keys.stack = writer_.constants().stack(keys.is_truncated, count, encoded_);
  return keys;
}

const StackWriter::NamedPlace& StackWriter::place_of(const Stack& stack, const StackFrame& frame) {
  const auto labelled = [&](std::string_view module, std::string_view name, FrameType type) -> NamedPlace& {
    label_.bytes.clear();
    label_.count = 1;
    Constants::put_frame(label_.bytes, writer_.constants().method(module, name, {}), 0, type);
    return label_;
  };
  switch (frame.kind) {
    case FrameKind::kGenerated: return labelled("jit", stack.label_of(frame), FrameType::kJitCompiled);
    case FrameKind::kPlaceholder: return labelled("kernel", stack.label_of(frame), FrameType::kKernel);
    case FrameKind::kUnknown: return labelled("unknown", "[unknown]", FrameType::kNative);
    case FrameKind::kNative:
    case FrameKind::kKernel: break;
  }
  Names& names = names_.in(writer_);
  const std::pair<uint64_t, uint64_t> place(frame.module, frame.offset);
  if (const auto known = names.places.find(place); known != names.places.end()) return known->second;
  const auto module = frame.kind == FrameKind::kNative ? stack.module_of(frame) : nullptr;
  wanted_.push_back({module, module != nullptr ? module->files() : nullptr, frame.offset});
  if (names.modules_asked_for.emplace(frame.module, true).second) wants_new_module_ = true;
  return names.places[place];
}

void StackWriter::hold(const StackId& stack, Write write) {
  held_.push_back({stack, std::move(write)});
  held_bytes_ += kHeldEventSize + stack->frames.size() * sizeof(StackFrame);
  if (held_bytes_ <= most_held_bytes_) return;
  if (may_use_thread_) log_debug("{} events wait for names, so the rings must wait too", held_.size());
  catch_up(kForever);
}

// A new module is read at once, while its process may still be there to find its debug file by.
void StackWriter::poll() {
  if (namer_.is_busy() && !finish_naming(0)) return;
  if (!wanted_.empty() && (wants_new_module_ || held_.size() >= kEventsWorthABatch)) start_naming();
}

bool StackWriter::catch_up(Nanos patience) {
  while (namer_.is_busy() || !wanted_.empty()) {
    if (!namer_.is_busy()) start_naming();
    if (!finish_naming(patience)) return false;
  }
  NFR_ASSERT(held_.empty());
  return true;
}

void StackWriter::start_naming() {
  // Or the modules of programs that have ended would seem to be in use, and keep their debug data.
  if (wants_new_module_) stacks_.forget_unused();
  wants_new_module_ = false;
  namer_.start(std::exchange(wanted_, {}), may_use_thread_);
}

bool StackWriter::finish_naming(Nanos patience) {
  const std::optional<BackgroundNamer::Batch> answers = namer_.take(patience);
  if (!answers) return false;
  const DebugBudget& budget = namer_.symbolizer().budget();
  has_lost_lines_ = budget.has_refused() && budget.limit() != 0;
  for (const BackgroundNamer::Request& answer : *answers) learn(answer);
  write_held();
  auto& places = names_.in(writer_).places;
  if (held_.empty() && places.size() > kMaxNamedPlaces) places.clear();
  return true;
}

void StackWriter::learn(const BackgroundNamer::Request& answer) {
  const Module* module = answer.module.get();
  NamedPlace place;
  for (const SourceFrame& source : answer.frames) {
    const FunctionName& name = source.function;
    const PoolKey method =
        module != nullptr
            ? writer_.constants().method(module->name(), name.qualified, name.parameters)
            : writer_.constants().method("kernel", name.qualified.empty() ? "[kernel]" : name.qualified, {});
    const FrameType type = module == nullptr ? FrameType::kKernel
                           : source.inlined  ? FrameType::kInlined
                           : name.is_cpp     ? FrameType::kCpp
                                             : FrameType::kNative;
    Constants::put_frame(place.bytes, method, source.line, type);
    if (place.count++ == 0 && source.inlined) place.inlined = method;
    place.function = method;
  }
  NFR_ASSERT(place.count > 0);
  names_.in(writer_).places[{module != nullptr ? module->id() : 0, answer.offset}] = std::move(place);
}

// One that came after the batch began, or before the chunk did, may have to wait for another.
void StackWriter::write_held() {
  held_bytes_ = 0;
  for (HeldEvent& event : held_) {
    if (const std::optional<StackKeys> keys = keys_of(*event.stack)) {
      std::exchange(event.write, nullptr)(*event.stack, *keys);
    } else {
      held_bytes_ += kHeldEventSize + event.stack->frames.size() * sizeof(StackFrame);
    }
  }
  std::erase_if(held_, [](const HeldEvent& event) { return !event.write; });
}

void StackWriter::set_debug_memory(uint64_t limit) {
  catch_up(kForever);
  Symbolizer& symbolizer = namer_.symbolizer();
  if (symbolizer.budget().limit() != limit) symbolizer.forget_all();
  symbolizer.budget().set_limit(limit);
}

void StackWriter::release_caches() {
  catch_up(kForever);
  names_ = {};
  held_ = {};
  stacks_.forget_unused();
  namer_.symbolizer().forget_all();
}

void StackWriter::abandon() {
  try {
    if (namer_.is_busy()) namer_.take(kForever);
  } catch (const std::bad_alloc&) {
    os::note_shortage(os::Shortage::kMemory);
  }
  wanted_ = {};
  std::vector<HeldEvent> held = std::exchange(held_, {});
  held_bytes_ = 0;
  release_caches();
  for (const HeldEvent& event : held) {
    if (event.write) event.write(*event.stack, {});
  }
}

}  // namespace nfr::jfr
