#include "symbols/symbol_table.hpp"

#include <algorithm>
#include <tuple>

#include "runtime/cpu/cpu_abi.hpp"
#include "runtime/memory_reserve.hpp"

namespace nfr {
namespace {

constexpr size_t kMaxTables = 16;
constexpr uint32_t kMaxNameOffset = (1U << 28) - 1;
// How many symbols may lie inside the one that holds an address, as aliases and entry points do.
constexpr int kLookBack = 32;

// Of several names for one function, the one that its callers write: read, not __libc_read.
auto plainness(std::string_view name) { return std::tuple(name.find_first_not_of('_'), name.size(), name); }

}  // namespace

SymbolTable::SymbolTable(const std::vector<const ElfFile*>& files) {
  for (const ElfFile* file : files) {
    for (const elf::Section& section : file->sections()) {
      if (section.type == elf::kSymbols || section.type == elf::kDynamicSymbols) add(*file, section);
    }
  }
  std::ranges::sort(entries_, {}, &Entry::start);
}

void SymbolTable::add(const ElfFile& file, const elf::Section& symbols) {
  if (symbols.link >= file.sections().size() || string_tables_.size() == kMaxTables) return;
  const size_t most = entries_.size() + file.content(symbols).size() / sizeof(elf::Symbol);
  if (!os::may_allocate(most * sizeof(Entry))) return;
  const auto table = static_cast<uint32_t>(string_tables_.size());
  string_tables_.push_back(file.content(file.sections()[symbols.link]));
  entries_.reserve(most);
  for (ByteReader in(file.content(symbols)); in.remaining() >= sizeof(elf::Symbol);) {
    const auto symbol = in.native<elf::Symbol>();
    const int type = symbol.info & 15;
    const bool in_code = symbol.section < file.sections().size() &&
                         (file.sections()[symbol.section].flags & elf::kExecutableSection) != 0;
    const bool is_function =
        type == elf::kFunction || type == elf::kIndirectFunction || type == elf::kUntyped;
    // Some assemblers mark where code or data begins, with names such as $x.
    const bool is_mark =
        symbol.size == 0 && c_string(slice_from(string_tables_[table], symbol.name)).starts_with('$');
    if (in_code && is_function && !is_mark && symbol.name != 0 && symbol.name <= kMaxNameOffset &&
        symbol.size <= UINT32_MAX) {
      entries_.push_back({static_cast<Address>(symbol.value) & ~Address{kCpuAbi.mode_bits},
                          static_cast<uint32_t>(symbol.size), symbol.name, table});
    }
  }
}

std::string_view SymbolTable::name_of(const Entry& entry) const {
  const std::string_view name = c_string(slice_from(string_tables_[entry.table], entry.name));
  return name.substr(0, name.find('@'));
}

const SymbolTable::Entry* SymbolTable::find_entry(Address address,
                                                  std::optional<Address> function_start) const {
  const Entry* best = nullptr;
  auto entry = std::ranges::upper_bound(entries_, address, {}, &Entry::start);
  for (int steps = 0; entry != entries_.begin() && steps < kLookBack; steps++) {
    --entry;
    if (best != nullptr && entry->start != best->start) break;
    const bool holds =
        entry->size > 0 ? address - entry->start < entry->size : entry->start == function_start;
    if (holds && (best == nullptr || plainness(name_of(*entry)) < plainness(name_of(*best)))) best = &*entry;
  }
  return best;
}

std::string_view SymbolTable::find(Address address, std::optional<Address> function_start) const {
  const Entry* entry = find_entry(address, function_start);
  return entry == nullptr ? std::string_view() : name_of(*entry);
}

std::optional<std::pair<Address, Address>> SymbolTable::extent(Address address) const {
  const Entry* entry = find_entry(address, std::nullopt);
  if (entry == nullptr) return std::nullopt;
  return std::pair(entry->start, entry->start + entry->size);
}

}  // namespace nfr
