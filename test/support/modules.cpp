#include "support/modules.hpp"

#include <stdexcept>

namespace nfr::test {

std::shared_ptr<const Module> open_module(const std::string& path) {
  static uint64_t last_id = 0;
  auto file = os::map_file(path);
  if (!file) throw std::runtime_error(path + ": " + file.error().message);
  return std::make_shared<Module>(++last_id, path, std::move(*file));
}

Extent find_symbol(const Module& module, std::string_view name) {
  const ElfFile& file = module.elf();
  const elf::Section& symbols = *file.section(".symtab");
  const ByteSpan names = file.content(file.sections()[symbols.link]);
  for (ByteReader in(file.content(symbols)); !in.at_end();) {
    const auto symbol = in.native<elf::Symbol>();
    if (c_string(slice_from(names, symbol.name)) == name) return {symbol.value, symbol.size};
  }
  throw std::runtime_error(module.name() + " has no symbol " + std::string(name));
}

}  // namespace nfr::test
