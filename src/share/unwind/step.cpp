#include "unwind/step.hpp"

namespace nfr {

std::optional<WalkPosition> step_by_details(const Rule& rule, const WalkPosition& position,
                                            const StackSample& sample, const Frame* registers) {
  const Rule::Details& details = rule.details;
  const auto value_of = [&](unsigned number) -> std::optional<Address> {
    if (number == kCpuAbi.stack_pointer) return position.stack_pointer;
    if (number == kCpuAbi.frame_pointer) return position.frame_pointer;
    if (registers == nullptr || number >= kCpuAbi.register_count) return std::nullopt;
    return registers->registers[number];
  };
  const std::optional<Address> base = value_of(details.base);
  if (!base) return std::nullopt;
  Address caller_stack = *base + static_cast<Address>(rule.frame_size);
  if (details.is_chained) {
    const std::optional<Address> stored = sample.word_at(caller_stack);
    if (!stored) return std::nullopt;
    // A null link ends the chain.
    if (*stored == 0) return WalkPosition{};
    caller_stack = *stored + static_cast<Address>(kCpuAbi.stack_bias + details.chain_offset);
  }
  const auto saved = [&](bool from_base, int32_t offset) {
    return sample.word_at((from_base ? *base : caller_stack) + static_cast<Address>(offset));
  };
  const bool is_in_memory = details.return_address == Rule::Details::kInMemory;
  const std::optional<Address> return_address =
      is_in_memory ? saved(details.return_address_from_base, rule.return_address_offset)
                   : value_of(details.return_address);
  // Only a function that has not called anything can do without a frame.
  if (!return_address || caller_stack < position.stack_pointer + (registers == nullptr ? 1 : 0))
    return std::nullopt;

  std::optional<Address> frame_pointer;
  if (details.frame_pointer != Rule::Details::kInMemory) {
    frame_pointer = value_of(details.frame_pointer).value_or(kUnknownFramePointer);
  } else if (details.frame_pointer_from_itself) {
    // GCC leaves this rule in force after the epilogue of a realigned frame has restored the register.
    const Address frame = position.frame_pointer;
    if (frame >= position.stack_pointer && frame < caller_stack)
      frame_pointer = sample.word_at(frame + static_cast<Address>(rule.frame_pointer_offset));
  } else if (details.frame_pointer_from_base || rule.frame_pointer_offset != 0) {
    frame_pointer = saved(details.frame_pointer_from_base, rule.frame_pointer_offset);
  }
  return WalkPosition{return_address_in(*return_address), caller_stack,
                      frame_pointer.value_or(position.frame_pointer)};
}

std::optional<WalkPosition> step_by_any(const Rule& rule, const WalkPosition& position,
                                        const StackSample& sample) {
  switch (rule.kind) {
    case Rule::Kind::kFromStackPointer:
    case Rule::Kind::kFromFramePointer: return step_by_rule(rule, position, sample);
    case Rule::Kind::kDetailed: return step_by_details(rule, position, sample, nullptr);
    default: return std::nullopt;
  }
}

}  // namespace nfr
