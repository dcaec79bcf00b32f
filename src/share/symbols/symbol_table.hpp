#pragma once

#include <vector>

#include "symbols/elf_file.hpp"

namespace nfr {

// The functions of a module, from .symtab and .dynsym. The files must outlive it.
class SymbolTable {
 public:
  explicit SymbolTable(const std::vector<const ElfFile*>& files);

  // The name of the symbol whose extent holds `address`, or empty. `function_start` is that of its unwind
  // entry. A symbol without a size, as assembly leaves them, has to stand there. Of several names,
  // `preferred` is taken unless another is plainer.
  std::string_view find(Address address, std::optional<Address> function_start,
                        std::string_view preferred = {}) const;
  // The start of the last symbol before `address`, if that has no size and may reach so far.
  std::optional<Address> start_of_unsized(Address address) const;
  // Of the symbol that holds `address`, its start and end.
  std::optional<std::pair<Address, Address>> extent(Address address) const;

 private:
  struct Entry {
    Address start;
    // Of a symbol without a size: how far it may reach at most.
    uint32_t size : 31;
    uint32_t has_size : 1;
    uint32_t name : 28;
    uint32_t table : 4;
  };

  void add(const ElfFile& file, const elf::Section& symbols);
  std::string_view name_of(const Entry& entry) const;
  const Entry* find_entry(Address address, std::optional<Address> function_start,
                          std::string_view preferred) const;

  std::vector<ByteSpan> string_tables_;
  // By start.
  std::vector<Entry> entries_;
};

}  // namespace nfr
