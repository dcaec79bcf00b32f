#include "jfr/stacks/stack_writer.hpp"

#include "runtime/memory_reserve.hpp"
#include "runtime/shortage.hpp"
#include "utilities/log.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::jfr {
namespace {

constexpr size_t kMaxNamedPlaces = 60000;
// A thread costs about as much as ten samples, so fewer held events than this wait for the next flush.
constexpr size_t kEventsWorthABatch = 256;
constexpr size_t kMaxHeldBytes = 32 * kMegabyte;
constexpr size_t kMaxAwaitingEvents = 20000;
constexpr size_t kMinRoomForHolding = kMegabyte;
// An estimate, without its frames.
constexpr size_t kHeldEventSize = 256;

}  // namespace

StackWriter::StackWriter(ChunkWriter& writer, StackTable& stacks,
                         const std::vector<std::string>& debug_directories)
    : writer_(writer),
      stacks_(stacks),
      may_use_thread_(os::buffer_size_within_limits(kMaxHeldBytes) >= kMinRoomForHolding),
      most_held_bytes_(may_use_thread_ ? os::buffer_size_within_limits(kMaxHeldBytes) : 0),
      namer_(debug_directories) {}

bool StackWriter::look_alike(const Stack& first, const Stack& second) const {
  constexpr auto kOfSamples = static_cast<size_t>(LeafPlace::kInEvent);
  const PoolKey key = first.keys.in(writer_)[kOfSamples].stack;
  return &first == &second || (key != PoolKey::kNull && key == second.keys.in(writer_)[kOfSamples].stack);
}

// Empty if a name is missing, which has then been asked for.
std::optional<StackKeys> StackWriter::keys_of(const Stack& stack, LeafPlace leaf) try {
  StackKeys& known = stack.keys.in(writer_)[static_cast<size_t>(leaf)];
  if (known.stack != PoolKey::kNull) return known;
  const std::optional<StackKeys> keys = awaits_names(stack) ? std::nullopt : encode(stack, leaf);
  if (keys) known = *keys;
  return keys;
} catch (const std::bad_alloc&) {
  os::note_shortage(os::Shortage::kMemory);
  return StackKeys();
}

bool StackWriter::awaits_names(const Stack& stack) const {
  return stack.awaited != nullptr && stack.first_seen >= awaited_too_old_ && may_use_thread_ &&
         awaiting_.size() < kMaxAwaitingEvents &&
         std::ranges::any_of(stack.frames, [&](const StackFrame& frame) {
           return frame.kind == FrameKind::kAwaited &&
                  stack.awaited->find(frame.offset, stack.first_seen).empty();
         });
}

std::optional<StackKeys> StackWriter::encode(const Stack& stack, LeafPlace leaf) {
  StackKeys keys{.is_truncated = !stack.reaches_root};
  encoded_.clear();
  size_t count = 0;
  bool is_named = true;
  bool is_in_kernel = true;
  auto next_code = stack.codes.begin();
  for (const StackFrame& frame : stack.frames) {
    const NamedPlace& place =
        frame.kind == FrameKind::kInterpreted ? place_of(**next_code++, frame) : place_of(stack, frame);
    is_named = is_named && place.count > 0;
    // Where the kernel hides its names, one frame says it all.
    if (!is_named || (frame.kind == FrameKind::kKernel && encoded_ == place.bytes)) continue;
    if (is_in_kernel) keys.is_in_unnamed_code = place.is_unnamed;
    is_in_kernel = is_in_kernel && frame.kind == FrameKind::kKernel;
    if (count == 0) {
      keys.leaf_function = place.function;
      keys.leaf_inlined = place.inlined;
    } else if (count + place.count > depth_) {
      keys.is_truncated = true;
      break;
    }
    if (count == 0 && leaf == LeafPlace::kInEvent) {
      keys.leaf_place = place.place;
      place.append_without_place(encoded_);
    } else {
      encoded_ += place.bytes;
    }
    count += place.count;
  }
  if (!is_named) return std::nullopt;
  keys.stack = writer_.constants().stack(keys.is_truncated, count, encoded_);
  return keys;
}

// Its file stands as its class, and its language where a module has its build id.
const NamedPlace& StackWriter::place_of(const InterpretedCode& code, const StackFrame& frame) {
  PoolKey& method = code.method.in(writer_);
  if (method == PoolKey::kNull)
    method = writer_.constants().method({code.file, code.language}, code.name, {});
  label_ = {};
  label_.add_frame(method, static_cast<int>(frame.offset), FrameType::kInterpreted);
  return label_;
}

const NamedPlace& StackWriter::place_of(const Stack& stack, const StackFrame& frame) {
  const auto labelled = [&](std::string_view module, std::string_view name, FrameType type) -> NamedPlace& {
    label_ = {};
    label_.add_frame(writer_.constants().method({module}, name, {}), 0, type);
    return label_;
  };
  switch (frame.kind) {
    case FrameKind::kGenerated: return labelled("jit", stack.label_of(frame), FrameType::kJitCompiled);
    case FrameKind::kPlaceholder: return labelled("kernel", stack.label_of(frame), FrameType::kKernel);
    case FrameKind::kAwaited:
      if (const std::string_view name = stack.awaited->find(frame.offset, stack.first_seen); !name.empty())
        return labelled("jit", name, FrameType::kJitCompiled);
      [[fallthrough]];
    case FrameKind::kInterpreted:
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

void StackWriter::hold(HeldEvent event) {
  if (awaits_names(*event.stack)) return awaiting_.push_back(std::move(event));
  held_bytes_ += kHeldEventSize + event.stack->frames.size() * sizeof(StackFrame);
  held_.push_back(std::move(event));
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

void StackWriter::retry_awaited(Nanos too_old) {
  awaited_too_old_ = too_old;
  const JitMap* last = nullptr;
  for (const HeldEvent& event : awaiting_) {
    if (std::exchange(last, event.stack->awaited.get()) != event.stack->awaited.get())
      event.stack->awaited->read_again();
  }
  for (HeldEvent& event : std::exchange(awaiting_, {}))
    with_keys(event.stack, event.leaf, std::move(event.write));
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
  for (std::string& problem : namer_.symbolizer().take_problems()) problems_.push_back(std::move(problem));
  for (const BackgroundNamer::Request& answer : *answers) learn(answer);
  names_.in(writer_).numbers.take_new(
      [&](const auto& event) { writer_.write(writer_.chunk_start(), event); });
  write_held();
  auto& places = names_.in(writer_).places;
  if (held_.empty() && places.size() > kMaxNamedPlaces) places.clear();
  return true;
}

void StackWriter::learn(const BackgroundNamer::Request& answer) {
  const Module* module = answer.module.get();
  Names& names = names_.in(writer_);
  NamedPlace place;
  if (module != nullptr) {
    place = encode_place(writer_.constants(), names.numbers,
                         {module->name(), to_hex(module->file().build_id()), "",
                          interpreters_ != nullptr &&
                              interpreters_->hides(module->id(), answer.frames.back().function.qualified)},
                         answer.frames, answer.offset);
  } else {
    const std::string& name = answer.frames.front().function.qualified;
    place.add_frame(writer_.constants().method({"kernel"}, name.empty() ? "[kernel]" : name, {}), 0,
                    FrameType::kKernel);
  }
  NFR_ASSERT(place.count > 0);
  names.places[{module != nullptr ? module->id() : 0, answer.offset}] = std::move(place);
}

// One that came after the batch began, or before the chunk did, may have to wait for another.
void StackWriter::write_held() {
  held_bytes_ = 0;
  for (HeldEvent& event : held_) {
    if (const std::optional<StackKeys> keys = keys_of(*event.stack, event.leaf)) {
      std::exchange(event.write, nullptr)(*event.stack, *keys);
    } else if (awaits_names(*event.stack)) {
      awaiting_.push_back({event.stack, event.leaf, std::exchange(event.write, nullptr)});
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
  // The numbers of the open chunk's places must go on.
  names_.in(writer_) = {.numbers = std::move(names_.in(writer_).numbers)};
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
  for (const HeldEvent& event : std::exchange(awaiting_, {})) event.write(*event.stack, {});
}

}  // namespace nfr::jfr
