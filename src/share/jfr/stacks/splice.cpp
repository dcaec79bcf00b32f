#include "jfr/stacks/splice.hpp"

namespace nfr::jfr {
namespace {

using interpreters::ChainEnd;
using Pieces = std::vector<SplicedPiece>;

constexpr size_t kMaxLoopStretches = 8;
constexpr size_t kMaxLoopCallers = 1024;

bool is_in(const WalkedFrame& frame, const InterpreterModule& interpreter) {
  return frame.module != nullptr && frame.module->module->id() == interpreter.module;
}

bool is_loop_code(Address address, const InterpreterModule& interpreter) {
  return std::ranges::any_of(interpreter.loop_code, [&](const auto& code) {
    return address >= code.first && address < code.second;
  });
}

void learn_loop(Address address, const Walk& walk, InterpreterModule& interpreter) {
  const auto frame =
      std::ranges::find_if(walk.frames, [&](const WalkedFrame& each) { return is_in(each, interpreter); });
  if (address == 0 || frame == walk.frames.end() || interpreter.loop_code.size() == kMaxLoopStretches) return;
  address -= frame->module->bias;
  if (is_loop_code(address, interpreter)) return;
  if (const std::optional<FrameEntry> entry = frame->module->module->frame_entry(address))
    interpreter.loop_code.emplace_back(entry->start, entry->end);
}

std::vector<size_t> loop_frames(const Walk& walk, InterpreterModule& interpreter) {
  const auto offset_at = [&](size_t index) {
    const bool is_own = index < walk.frames.size() && is_in(walk.frames[index], interpreter);
    return is_own ? walk.frames[index].pc - walk.frames[index].module->bias : 0;
  };
  std::vector<size_t> found;
  for (size_t index = 0; index < walk.frames.size(); index++) {
    if (offset_at(index) == 0) continue;
    const Address caller = offset_at(index + 1);
    const bool is_loop = is_loop_code(offset_at(index), interpreter);
    if (is_loop && caller != 0 && !walk.guessed && interpreter.loop_callers.size() < kMaxLoopCallers)
      interpreter.loop_callers.insert(caller);
    if (is_loop || interpreter.loop_callers.contains(caller)) found.push_back(index);
  }
  return found;
}

// Each mark has an address inside its native frame.
bool place_by_address(Pieces& pieces, const Walk& walk, const InterpreterModule& interpreter) {
  const size_t last = walk.frames.size() - 1;
  size_t index = 0;
  for (SplicedPiece& piece : pieces) {
    const Chain::Link& mark = piece.links.back();
    // The last piece of a chain that was cut has none.
    if (mark.code != nullptr) {
      piece.native_frame = std::min(index, last);
      continue;
    }
    const auto holds_mark = [&] {
      return mark.place >= walk.frames[index].stack_pointer &&
             mark.place < walk.frames[index + 1].stack_pointer;
    };
    while (index < last && !holds_mark()) index++;
    const bool is_beyond =
        index >= last && !walk.reached_root && mark.place >= walk.frames[last].stack_pointer;
    if (!is_beyond && (index >= last || !is_in(walk.frames[index], interpreter))) return false;
    piece.native_frame = std::min(index, last);
    index += index < last ? 1 : 0;
  }
  return true;
}

// For a piece that has been pushed and whose loop has not begun, or has ended: the outermost frame of the
// innermost run of the interpreter's own.
size_t place_without_loop(const Walk& walk, size_t outer_loop, const InterpreterModule& interpreter) {
  size_t index = 0;
  while (index < outer_loop && !is_in(walk.frames[index], interpreter)) index++;
  while (index + 1 < outer_loop && is_in(walk.frames[index + 1], interpreter)) index++;
  return index;
}

// The pieces and the loop's frames pair up. Only at the innermost end can one be there without the other.
bool place_by_count(Pieces& pieces, bool is_whole_chain, const Walk& walk, InterpreterModule& interpreter) {
  const std::vector<size_t> loops = loop_frames(walk, interpreter);
  const auto surplus = static_cast<ptrdiff_t>(loops.size()) - static_cast<ptrdiff_t>(pieces.size());
  const bool are_both_whole = is_whole_chain && walk.reached_root;
  if ((surplus > 1 && is_whole_chain) || (surplus < -1 && walk.reached_root)) return false;
  const ptrdiff_t shift = are_both_whole || (is_whole_chain && surplus > 0) ? surplus : 0;
  for (size_t index = 0; index < pieces.size(); index++) {
    const ptrdiff_t loop = static_cast<ptrdiff_t>(index) + shift;
    pieces[index].native_frame =
        loop < 0
            ? place_without_loop(walk, loops.empty() ? walk.frames.size() - 1 : loops.front(), interpreter)
        : loop < std::ssize(loops) ? loops[static_cast<size_t>(loop)]
                                   : walk.frames.size() - 1;
  }
  return true;
}

}  // namespace

std::optional<Pieces> splice(const Chain& chain, const Walk& walk, InterpreterModule& interpreter) {
  if (chain.summary.end == ChainEnd::kTorn || walk.frames.empty() || chain.links.empty()) return std::nullopt;
  const bool is_whole = chain.summary.end == ChainEnd::kWhole;
  if (is_whole && chain.links.back().code != nullptr) return std::nullopt;
  Pieces pieces;
  bool has_addresses = false;
  for (size_t first = 0, index = 0; index < chain.links.size(); index++) {
    const Chain::Link& link = chain.links[index];
    if (link.code != nullptr && index + 1 < chain.links.size()) continue;
    has_addresses = has_addresses || (link.code == nullptr && link.place != 0);
    pieces.push_back({0, std::span(chain.links).subspan(first, index + 1 - first)});
    first = index + 1;
  }
  learn_loop(static_cast<Address>(chain.summary.loop_address), walk, interpreter);
  const bool is_placed = has_addresses ? place_by_address(pieces, walk, interpreter)
                                       : place_by_count(pieces, is_whole, walk, interpreter);
  return is_placed ? std::optional(std::move(pieces)) : std::nullopt;
}

bool runs_loop(const Walk& walk, InterpreterModule& interpreter) {
  return !loop_frames(walk, interpreter).empty();
}

bool waits_for_global_lock(const Chain& chain, const Walk& walk, const InterpreterModule& interpreter) {
  constexpr size_t kMaxFramesOfWait = 6;
  constexpr size_t kCallersAsked = 6;
  const auto name_at = [&](size_t index) {
    const WalkedFrame& frame = walk.frames[index];
    return frame.module != nullptr ? frame.module->module->own_symbol_at(frame.pc - frame.module->bias) : "";
  };
  size_t index = 0;
  while (index < walk.frames.size() && !is_in(walk.frames[index], interpreter)) index++;
  if (index == 0 || index > kMaxFramesOfWait || index == walk.frames.size()) return false;
  // The agent's hook may stand between the two.
  bool waits_for_condition = false;
  for (size_t inner = 0; inner < index; inner++)
    waits_for_condition |= name_at(inner).find("pthread_cond_") != std::string_view::npos;
  std::vector<std::string_view> callers;
  for (;
       index < walk.frames.size() && is_in(walk.frames[index], interpreter) && callers.size() < kCallersAsked;
       index++)
    callers.push_back(name_at(index));
  return waits_for_condition && interpreter.dialect().waits_for_lock(chain.summary, callers);
}

}  // namespace nfr::jfr
