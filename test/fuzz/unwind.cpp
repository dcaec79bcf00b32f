// A module's unwind tables, in walks over stacks that point into its code.

#include "fuzz/fuzzer.hpp"
#include "support/damage.hpp"
#include "symbols/module_map.hpp"

void nfr::test::fuzz(ByteSpan input) {
  constexpr Address kStack = 0x7000'0000;
  constexpr Address kBias = 0x1000'0000;
  constexpr size_t kMaxFrames = 32;
  // The walker keeps rules by module id.
  static uint64_t id = 0;
  static Walker walker;
  const auto module = std::make_shared<Module>(++id, "fuzz.so", copy_as_file(input));
  ModuleMap map;
  if (!map.add({module, kBias})) return;
  const elf::Section* text = module->elf().section(".text");
  Random random(input.size());
  const auto in_code = [&] {
    return kBias + (text != nullptr ? text->address + random.below(text->size) : 0x200 + random.below(512));
  };
  for (int round = 0; round < 8; round++) {
    std::vector<Address> words(64);
    StackSample sample{
        {}, kStack, {reinterpret_cast<const uint8_t*>(words.data()), words.size() * sizeof(Address)}};
    for (Address& word : words) word = random.one_in(2) ? in_code() : misleading_word(sample, map, random);
    for (Address& value : sample.top.registers) value = misleading_word(sample, map, random);
    sample.top.registers[kCpuAbi.stack_pointer] = kStack;
    sample.top.pc = in_code();
    sample.only_pc_and_sp = random.one_in(4);
    const std::string_view broken =
        broken_promise(walker.walk(sample, map, kMaxFrames), sample, map, kMaxFrames);
    require(broken.empty(), broken);
  }
}
