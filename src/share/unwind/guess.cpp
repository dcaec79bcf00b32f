#include "unwind/guess.hpp"

namespace nfr {
namespace {

// The dynamic loader runs the libraries' constructors from a few instructions at its entry point.
constexpr Address kEntryCodeSize = 80;
constexpr Address kMaxFunctionSize = 64 << 10;
constexpr Address kMaxLeafSize = 1 << 10;

Address entry_point(const MappedModule& mapped) {
  return mapped.module->elf().header().entry & ~Address{kCpuAbi.mode_bits};
}

}  // namespace

std::optional<CallSite> call_before(Address return_address, const MappedModule& mapped) {
  return mapped.module->call_before(return_address - mapped.bias, mapped.bias);
}

std::optional<WalkPosition> caller_by_frame_pointer(const WalkPosition& position, const StackSample& sample,
                                                    const ModuleMap& modules) {
  const Address frame = position.frame_pointer;
  if (kCpuAbi.saved_return_address == 0 || frame < position.stack_pointer || frame % sizeof(Address) != 0)
    return std::nullopt;
  std::optional<Address> return_address = sample.word_at(frame + kCpuAbi.saved_return_address);
  const std::optional<Address> next_frame = sample.word_at(frame + kCpuAbi.saved_frame_pointer);
  if (!return_address || !next_frame) return std::nullopt;
  return_address = return_address_in(*return_address);

  // Generated code cannot be read, so there the chain itself has to vouch.
  const MappedModule* mapped = modules.find(*return_address);
  const bool plausible = mapped != nullptr
                             ? call_before(*return_address, *mapped).has_value()
                             : *next_frame > frame && sample.word_at(*next_frame) &&
                                   *return_address > kMaxFunctionSize && !sample.word_at(*return_address);
  if (!plausible) return std::nullopt;
  return WalkPosition{*return_address - 1, frame + kCpuAbi.caller_stack_pointer, *next_frame};
}

bool could_return_from(Address word, Address callee, const ModuleMap& modules) {
  const MappedModule* caller = modules.find(word);
  const std::optional<CallSite> call = caller != nullptr ? call_before(word, *caller) : std::nullopt;
  if (!call || !call->target) return call.has_value();
  // A direct call reaches another module through a stub, and generated code not at all.
  if (!caller->contains(callee)) return modules.find(callee) != nullptr;
  return callee - *call->target < kMaxFunctionSize &&
         !caller->module->frame_entry(*call->target - caller->bias);
}

bool starts_function_of(Address target, Address pc, const MappedModule& mapped) {
  if (!mapped.contains(pc) || target > pc) return false;
  const Module& module = *mapped.module;
  const Address address = pc - mapped.bias;
  if (const auto entry = module.frame_entry(address)) return entry->start == target - mapped.bias;
  if (const auto function = module.go_table().find(address)) return function->start == target - mapped.bias;
  const auto symbol = module.own_symbol_extent(address);
  return symbol && symbol->first == target - mapped.bias;
}

std::optional<WalkPosition> caller_by_link_register(const WalkPosition& position, const Frame& registers,
                                                    const ModuleMap& modules) {
  const Address link = return_address_in(registers.registers[kCpuAbi.link_register]);
  const MappedModule* caller = kCpuAbi.pushed_by_call == 0 ? modules.find(link) : nullptr;
  const std::optional<CallSite> call = caller != nullptr ? call_before(link, *caller) : std::nullopt;
  if (!call) return std::nullopt;
  // After a call of its own, the register points back into this very function.
  const bool leads_here =
      !caller->contains(position.pc) ||
      (call->target && position.pc - *call->target < kMaxLeafSize && link - *call->target >= kMaxLeafSize);
  if (!leads_here) return std::nullopt;
  return WalkPosition{link - 1, position.stack_pointer, position.frame_pointer};
}

bool is_c_library(const Module& module) {
  return module.name().starts_with("libc.") || module.name().starts_with("ld-musl");
}

bool begins_threads(const Module& module, Address address) {
  constexpr std::string_view kNames[] = {"clone",    "__clone",      "clone3",
                                         "__clone3", "thread_start", "__thread_start"};
  const bool may_hold_it = is_c_library(module) || module.elf().segment(elf::kInterpreter) == nullptr;
  // The new thread's part may follow the end of the symbol.
  for (Address back = 0; may_hold_it && back <= kEntryCodeSize; back += 16) {
    const std::string_view name = module.own_symbol_at(address - back);
    if (!name.empty()) return std::ranges::find(kNames, name) != std::end(kNames);
  }
  return false;
}

bool is_at_entry_point(Address pc, const MappedModule& mapped) {
  return entry_point(mapped) != 0 && pc - mapped.bias - entry_point(mapped) < kEntryCodeSize;
}

bool is_entry_code(Address pc, bool is_caller, const ModuleMap& modules) {
  const MappedModule* mapped = modules.find(pc);
  if (mapped == nullptr) return false;
  const Address address = pc - mapped->bias;
  const FrameTable& table = mapped->module->frame_table();
  if (is_at_entry_point(pc, *mapped) && !table.find(entry_point(*mapped))) return true;
  // No call precedes a return address that makecontext has planted.
  const std::optional<FrameEntry> function = table.find(address + 1);
  return is_caller && function && function->start == address + 1 && !call_before(pc + 1, *mapped);
}

}  // namespace nfr
