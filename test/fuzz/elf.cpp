// A module's file: its headers, symbols and debug data.

#include "fuzz/fuzzer.hpp"
#include "symbols/module_names.hpp"

void nfr::test::fuzz(ByteSpan input) {
  const Module module(1, "fuzz.so", copy_as_file(input));
  const auto names = ModuleNames::read(module);
  const elf::Section* text = module.elf().section(".text");
  for (Address offset = 0; offset < 1024; offset += 61) {
    const std::vector<SourceFrame> frames =
        names->describe((text != nullptr ? text->address : 0x1000) + offset);
    require(!frames.empty() && !frames.back().function.qualified.empty(), "every address has a name");
  }
}
