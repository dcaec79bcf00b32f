#include "unwind/code_reader.hpp"

namespace nfr {
namespace {

constexpr size_t kMaxCachedFlows = 20000;
// What is cached counts too, or a walk would depend on those before it.
constexpr int64_t kInstructionsPerSample = 1 << 20;
// No instruction lies there.
constexpr Address kOutsideModule = UINT32_MAX;

FlowImage flow_image_of(const Module& module) {
  return {[&](Address address) {
            return module.elf().is_code(address) ? module.elf().bytes_at(address) : ByteSpan();
          },
          [&](Address address) {
            if (const std::optional<FrameEntry> entry = module.frame_entry(address - 1))
              return entry->end == address;
            const auto symbol = module.own_symbol_extent(address - 1);
            return symbol && symbol->second == address;
          }};
}

ReadRule read_rule(const Module& module, Address address, bool is_in_call) {
  const FlowImage image = flow_image_of(module);
  const FlowResult onward = pd_flow_to_return(image, address, is_in_call);
  // Certain, so a stub of the linker costs no table of symbols.
  if (onward.has_arrived && !onward.passed_a_call) return {onward.rule};
  const ReadRule unconfirmed{onward.rule, onward.rule.kind == Rule::Kind::kFromStackPointer};
  const auto symbol = module.own_symbol_extent(address);
  // The cold part of a function is jumped to, with the frame in place.
  if (!symbol || module.own_symbol_at(address).find(".cold") != std::string_view::npos) return unconfirmed;
  const Rule from_entry = pd_flow_from_entry(image, symbol->first, address).rule;
  if (from_entry.kind == Rule::Kind::kNone) return unconfirmed;
  const bool disagree =
      from_entry.kind == onward.rule.kind && from_entry.frame_size != onward.rule.frame_size;
  return {disagree ? Rule{} : from_entry};
}

}  // namespace

void CodeReader::begin_sample() {
  if (rules_.size() > kMaxCachedFlows) rules_.clear();
  if (flows_.size() > kMaxCachedFlows) flows_.clear();
  instructions_left_ = kInstructionsPerSample;
}

ReadRule CodeReader::rule_at(const MappedModule& mapped, Address pc, bool is_in_call) {
  const Key key(mapped.module->id(), uint64_t{pc - mapped.bias} << 1 | (is_in_call ? 1 : 0));
  if (const auto known = rules_.find(key); known != rules_.end()) return known->second;
  const ReadRule rule = read_rule(*mapped.module, pc - mapped.bias, is_in_call);
  return rules_[key] = rule;
}

FlowResult CodeReader::flow(const MappedModule& mapped, Address target, Address pc) {
  if (!has_allowance() || !mapped.contains(target) || mapped.end - mapped.start >= kOutsideModule) return {};
  const bool is_inside = mapped.contains(pc);
  const Address lowest = mapped.bias + mapped.module->file().lowest_address();
  const Key key(mapped.module->id(),
                uint64_t{target - lowest} << 32 | (is_inside ? pc - lowest : kOutsideModule));
  auto known = flows_.find(key);
  if (known == flows_.end()) {
    const FlowResult fresh = pd_flow_from_entry(flow_image_of(*mapped.module), target - mapped.bias,
                                                is_inside ? pc - mapped.bias : ~Address{0});
    known = flows_.emplace(key, fresh).first;
  }
  instructions_left_ -= known->second.instructions_read;
  return known->second;
}

}  // namespace nfr
