#include "symbols/symbol_search.hpp"

#include <algorithm>

namespace nfr {
namespace {

template <typename Test>
std::optional<FoundSymbol> find_first(const ElfFile& file, Test is_wanted, bool only_exported = false) {
  for (const elf::Section& table : file.sections()) {
    if (((table.type != elf::kSymbols || only_exported) && table.type != elf::kDynamicSymbols) ||
        table.link >= file.sections().size())
      continue;
    const ByteSpan names = file.content(file.sections()[table.link]);
    for (ByteReader in(file.content(table)); in.remaining() >= file.symbol_size();) {
      const elf::Symbol symbol = file.read_symbol(in);
      const auto name = [&] { return c_string(slice_from(names, symbol.name)); };
      if (symbol.section != 0 && is_wanted(symbol, name))
        return FoundSymbol{name().substr(0, name().find('@')), symbol.value, symbol.value + symbol.size};
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<FoundSymbol> find_variable(const ElfFile& file, Address address) {
  return find_first(file, [&](const elf::Symbol& symbol, auto) {
    return (symbol.info & 15) == elf::kObject && address - symbol.value < symbol.size;
  });
}

std::vector<FoundSymbol> find_exported(const ElfFile& file, std::span<const std::string_view> prefixes) {
  std::vector<FoundSymbol> found;
  const auto collect = [&](const elf::Symbol& symbol, auto read_name) {
    const std::string_view name = read_name();
    if (std::ranges::any_of(prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); }))
      found.push_back({name, symbol.value, symbol.value + symbol.size});
    return false;
  };
  find_first(file, collect, true);
  return found;
}

std::optional<FoundSymbol> find_defined(const ElfFile& file, std::span<const std::string_view> names) {
  return find_first(file,
                    [&](const elf::Symbol&, auto name) { return std::ranges::count(names, name()) > 0; });
}

}  // namespace nfr
