#include "jfr/stacks/instruction_counts.hpp"

#include "utilities/text.hpp"

namespace nfr::jfr {

void InstructionCounts::add(const Stack& stack, const StackKeys& keys, int64_t samples, Nanos time) {
  constexpr size_t kMaxHeld = 4000;
  const StackFrame& leaf = stack.frames.front();
  if (leaf.kind != FrameKind::kNative) return;
  auto& counts = counts_.in(writer_);
  const std::pair<uint64_t, uint64_t> place(leaf.module, leaf.offset);
  auto entry = counts.find(place);
  if (entry == counts.end()) {
    const PoolKey build_id = writer_.constants().symbol(to_hex(stack.module_of(leaf)->file().build_id()));
    entry =
        counts
            .insert(
                {place, {keys.leaf_function, keys.leaf_inlined, build_id, static_cast<int64_t>(leaf.offset)}})
            .first;
  }
  entry.value().samples += samples;
  if (counts.size() >= kMaxHeld) write(time);
}

void InstructionCounts::write(Nanos now) {
  auto& counts = counts_.in(writer_);
  for (const auto& [place, event] : counts) writer_.write(now, event);
  counts.clear();
}

}  // namespace nfr::jfr
