// This may run while a sanitizer starts, so it calls nothing.

#include "linux/agent/symbol_lookup.hpp"

namespace nfr::agent_port {
namespace {

constexpr uint16_t kHiddenVersion = 0x8000;

struct SymbolRange {
  uint32_t first;
  uint32_t end;
};

// Those that share the name's bucket.
SymbolRange candidates_by_gnu_hash(const uint32_t* table, const char* name) {
  uint32_t hash = 5381;
  for (; *name != '\0'; name++) hash = hash * 33 + static_cast<uint8_t>(*name);
  const uint32_t bucket_count = table[0], first_hashed = table[1], filter_words = table[2];
  if (bucket_count == 0) return {};
  const uint32_t* buckets = table + 4 + filter_words * (sizeof(Address) / sizeof *table);
  const uint32_t* chains = buckets + bucket_count;
  const uint32_t first = buckets[hash % bucket_count];
  if (first == 0) return {};
  uint32_t last = first;
  while ((chains[last - first_hashed] & 1) == 0) last++;
  return {first, last + 1};
}

SymbolRange candidates(const link_map& module, const char* name) {
  if (const Address table = dynamic_address(module, DT_GNU_HASH))
    return candidates_by_gnu_hash(reinterpret_cast<const uint32_t*>(table), name);
  const auto* table = reinterpret_cast<const Elf_Symndx*>(dynamic_address(module, DT_HASH));
  return {0, table != nullptr ? static_cast<uint32_t>(table[1]) : 0};
}

bool is_same_name(const char* left, const char* right) {
  for (; *left == *right; left++, right++) {
    if (*left == '\0') return true;
  }
  return false;
}

}  // namespace

Address dynamic_address(const link_map& module, long tag) {
  for (const ElfW(Dyn)* entry = module.l_ld; entry != nullptr && entry->d_tag != DT_NULL; entry++) {
    // Some loaders relocate the entry and some do not.
    if (entry->d_tag == tag)
      return entry->d_un.d_ptr + (entry->d_un.d_ptr < module.l_addr ? module.l_addr : 0);
  }
  return 0;
}

void* find_symbol(const link_map& module, const char* name, SymbolVersion version) {
  const SymbolRange range = candidates(module, name);
  if (range.first == range.end) return nullptr;
  const auto* symbols = reinterpret_cast<const ElfW(Sym)*>(dynamic_address(module, DT_SYMTAB));
  const auto* names = reinterpret_cast<const char*>(dynamic_address(module, DT_STRTAB));
  const auto* versions = reinterpret_cast<const uint16_t*>(dynamic_address(module, DT_VERSYM));
  void* current = nullptr;
  for (uint32_t index = range.first; index < range.end; index++) {
    const ElfW(Sym)& symbol = symbols[index];
    const int type = ELF32_ST_TYPE(symbol.st_info);
    if (symbol.st_shndx == SHN_UNDEF || type > STT_FUNC || !is_same_name(names + symbol.st_name, name))
      continue;
    void* const address = reinterpret_cast<void*>(module.l_addr + symbol.st_value);
    const bool is_superseded = versions != nullptr && (versions[index] & kHiddenVersion) != 0;
    if (is_superseded == (version == SymbolVersion::kSuperseded)) return address;
    if (!is_superseded) current = address;
  }
  return current;
}

}  // namespace nfr::agent_port
