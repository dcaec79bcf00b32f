// A debug file of any CPU, which is also its own package of split units.

#include "fuzz/fuzzer.hpp"
#include "symbols/module_names.hpp"

void nfr::test::fuzz(ByteSpan input) {
  if (std::FILE* package = std::fopen("input.dwp", "wb")) {
    if (!input.empty()) std::fwrite(input.data(), 1, input.size(), package);
    std::fclose(package);
  }
  const Module module(1, "./input", copy_as_file({}));
  const auto names = ModuleNames::read(module, {{"./input"}, copy_as_file(input)}, {});
  const ElfFile file = ElfFile::of_any_cpu(input);
  const elf::Section* text = file.section(".text");
  for (Address offset = 0; offset < 512; offset += 13) {
    const std::vector<SourceFrame> frames =
        names->describe((text != nullptr ? text->address : 0x1000) + offset);
    require(!frames.empty() && !frames.back().function.qualified.empty(), "every address has a name");
  }
}
