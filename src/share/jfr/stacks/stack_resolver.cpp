#include "jfr/stacks/stack_resolver.hpp"

namespace nfr::jfr {
namespace {

const WalkedFrame* first_outside_modules(const Walk& walk) {
  const auto found = std::ranges::find(walk.frames, nullptr, &WalkedFrame::module);
  return found != walk.frames.end() ? &*found : nullptr;
}

// C++'s and Rust's, by their mangled names.
bool passes_allocation_on(const WalkedFrame& frame) {
  if (frame.module == nullptr) return false;
  const std::string_view name = frame.module->module->own_symbol_at(frame.pc - frame.module->bias);
  const auto has = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
  return name.starts_with("_Znw") || name.starts_with("_Zna") || has("__rust_alloc") ||
         has("__rust_realloc") || has("__rdl_");
}

// How many of the innermost frames are nfr's own, or the allocator's. operator new is itself reached through
// a hook.
size_t frames_to_skip(const Capture& capture, const Walk& walk) {
  size_t count = 0;
  while (capture.starts_in_agent && count < walk.frames.size() &&
         (walk.frames[count].module == walk.frames.front().module ||
          (capture.starts_in_allocator && passes_allocation_on(walk.frames[count]))))
    count++;
  return count;
}

}  // namespace

StackId StackResolver::resolve(const Capture& capture) {
  const Walk none{.reached_root = capture.is_between_programs};
  const Walk& walk = capture.stack ? unwind(capture) : none;
  RecordedProcess& process = capture.process;
  processes_.notice_modules(process, capture.time);
  const std::vector<SplicedPiece> pieces = splice_chain(capture, walk);

  stacks_.begin();
  if (const InterpreterModule* interpreter = process.interpreter.module.get();
      capture.is_waiting && capture.chain != nullptr && interpreter != nullptr &&
      waits_for_global_lock(*capture.chain, walk, *interpreter))
    stacks_.add_label(FrameKind::kPlaceholder, interpreter->dialect().lock_label);
  // A return address may already be the next function's.
  for (size_t index = 0; index < capture.kernel_frames.size(); index++)
    stacks_.add_kernel(capture.kernel_frames[index] - (index > 0 ? 1 : 0));
  // Beyond a chain that was cut, the native frames would pass for all of the stack.
  const bool is_cut = !pieces.empty() && capture.chain->summary.end == interpreters::ChainEnd::kCut;
  const size_t first = frames_to_skip(capture, walk);
  auto piece = pieces.begin();
  for (size_t index = 0; index < walk.frames.size() && !(is_cut && piece == pieces.end()); index++) {
    const WalkedFrame& frame = walk.frames[index];
    const bool is_hook =
        index > first && frame.module != nullptr && frame.module->module->id() == process.hooks_module;
    if (index >= first && !is_hook) add_frame(capture, frame, walk.guessed);
    for (; piece != pieces.end() && piece->native_frame <= index; ++piece) {
      for (const Chain::Link& link : piece->links) {
        if (link.code != nullptr) stacks_.add_interpreted(link.code, link.place);
      }
    }
  }
  return stacks_.intern(walk.reached_root && !is_cut);
}

// Empty if the stack stays native.
std::vector<SplicedPiece> StackResolver::splice_chain(const Capture& capture, const Walk& walk) {
  const ProcessInterpreter& own = interpreters_.of(capture.process);
  if (own.module == nullptr || walk.frames.empty()) return {};
  InterpreterModule& interpreter = *own.module;
  if (capture.chain == nullptr || !own.loaded.is_readable()) {
    interpreter.has_stacks_without_chains = interpreter.has_stacks_without_chains || !capture.starts_in_agent;
    return {};
  }
  interpreter.has_chains = true;
  if (capture.chain->summary.end == interpreters::ChainEnd::kNone && !runs_loop(walk, interpreter)) return {};
  std::optional<std::vector<SplicedPiece>> pieces = splice(*capture.chain, walk, interpreter);
  interpreter.stacks++;
  interpreter.failures += pieces ? 0 : 1;
  return std::move(pieces).value_or(std::vector<SplicedPiece>());
}

// Generated code is named now, since its address may be used again for other code.
void StackResolver::add_frame(const Capture& capture, const WalkedFrame& frame, bool guessed) {
  // It may lie in a module's data, or between its segments, and then has no unwind data.
  if (frame.module != nullptr &&
      (!guessed || frame.module->module->file().is_code(frame.pc - frame.module->bias)))
    return stacks_.add_native(frame.module->module, frame.pc - frame.module->bias);
  RecordedProcess& process = capture.process;
  if (process.generated_code == nullptr) process.generated_code = std::make_shared<JitMap>(process.id);
  JitMap& names = *process.generated_code;
  if (const std::string_view name = names.find(frame.pc, capture.time); name.empty() && names.has_dump()) {
    stacks_.add_awaited(process.generated_code, frame.pc, capture.time);
  } else {
    stacks_.add_label(name.empty() ? FrameKind::kUnknown : FrameKind::kGenerated, name);
    if (name.empty()) interpreters_.note_unnamed_code(process);
  }
  has_dropped_names_ = names.take_overflow() || has_dropped_names_;
}

StackId StackResolver::placeholder(std::string_view label, const ThreadRoot& root) {
  stacks_.begin();
  stacks_.add_label(FrameKind::kPlaceholder, label);
  if (root.module != nullptr) stacks_.add_native(root.module, root.offset);
  return stacks_.intern(true);
}

const Walk& StackResolver::unwind(const Capture& capture) {
  const AddressSpace& space = capture.process.address_space;
  switch (capture.reports) {
    case ModuleReports::kMappings: return walk(capture, space.reported());
    case ModuleReports::kUnsettled: return walk(capture, space.permanent());
    case ModuleReports::kLoaderList: return unwind_by_loader_list(capture);
    default: return unwind_checked(capture);
  }
}

const Walk& StackResolver::unwind_by_loader_list(const Capture& capture) {
  AddressSpace& space = capture.process.address_space;
  while (true) {
    const Walk& result = walk(capture, space.reported());
    const WalkedFrame* outside = first_outside_modules(result);
    if (outside == nullptr || !space.add_unlisted(capture.process.id, outside->pc, modules_)) return result;
  }
}

// A module that was in place after the stack was copied is taken to have been there then.
const Walk& StackResolver::unwind_checked(const Capture& capture) {
  AddressSpace& space = capture.process.address_space;
  const Walk& result = walk(capture, space.observed());
  const MappedModule* last = nullptr;
  for (const WalkedFrame& frame : result.frames) {
    if (frame.module == nullptr || std::exchange(last, frame.module) == frame.module) continue;
    if (!space.confirm(*frame.module, capture.process.id, capture.thread, capture.time))
      return walk(capture, space.observed());
  }
  const bool is_whole = result.reached_root && first_outside_modules(result) == nullptr;
  if (is_whole || !space.refresh_for(capture.process.id, capture.time, modules_)) return result;
  return walk(capture, space.observed());
}

const Walk& StackResolver::walk(const Capture& capture, const ModuleMap& modules) {
  try {
    return walker_.walk(*capture.stack, modules, depth_);
  } catch (const std::bad_alloc&) {
    return walker_.start_afresh();
  }
}

}  // namespace nfr::jfr
