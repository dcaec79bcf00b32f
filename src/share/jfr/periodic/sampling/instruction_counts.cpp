#include "jfr/periodic/sampling/instruction_counts.hpp"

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
  const auto [entry, is_new] = counts_.try_emplace({module.id(), address});
  if (is_new) {
    const auto [function, inlined] = stacks_.methods_at(module, address);
    entry.value() = {function, inlined, writer_.constants().symbol(to_hex(module.elf().build_id())),
                     static_cast<int64_t>(address)};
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
