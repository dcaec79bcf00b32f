#include "jfr/stacks/instruction_counts.hpp"

#include "utilities/text.hpp"

namespace nfr::jfr {

// A chunk that could not be stored has taken its samples with it.
void InstructionCounts::forget_other_chunks() {
  if (std::exchange(chunk_, writer_.chunk_number()) != writer_.chunk_number()) counts_.clear();
}

void InstructionCounts::add(const WalkedFrame& leaf, int64_t samples, Nanos time) {
  constexpr size_t kMostHeld = 4000;
  if (leaf.module == nullptr) return;
  forget_other_chunks();
  const Module& module = *leaf.module->module;
  const Address address = leaf.pc - leaf.module->bias;
  const std::pair<uint64_t, uint64_t> place(module.id(), address);
  auto entry = counts_.find(place);
  if (entry == counts_.end()) {
    const auto [function, inlined] = stacks_.methods_at(module, address);
    const PoolKey build_id = writer_.constants().symbol(to_hex(module.elf().build_id()));
    entry = counts_.insert({place, {function, inlined, build_id, static_cast<int64_t>(address)}}).first;
  }
  entry.value().samples += samples;
  if (counts_.size() >= kMostHeld) write(time);
}

void InstructionCounts::write(Nanos now) {
  forget_other_chunks();
  for (const auto& [place, event] : counts_) writer_.write(now, event);
  counts_.clear();
}

}  // namespace nfr::jfr
