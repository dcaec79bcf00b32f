#include "symbols/symbol_table.hpp"

#include <algorithm>
#include <tuple>

#include "runtime/memory_reserve.hpp"

namespace nfr {
namespace {

constexpr size_t kMaxTables = 16;
constexpr uint32_t kMaxNameOffset = (1U << 28) - 1;
// How many symbols may lie inside the one that holds an address, as aliases and entry points do.
constexpr int kLookBack = 32;

// Of several names for one function, the one that its callers write: read, not __libc_read.
// Where the linker has folded two functions, the debug data describes only the `preferred` one.
auto plainness(std::string_view name, std::string_view preferred) {
  const bool is_preferred = name.substr(0, name.find('.')) == preferred.substr(0, preferred.find('.'));
  return std::tuple(name.find_first_not_of('_'), !is_preferred, name.size(), name);
}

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
  const size_t most = entries_.size() + file.content(symbols).size() / file.symbol_size();
  if (!os::may_allocate(most * sizeof(Entry))) return;
  const auto table = static_cast<uint32_t>(string_tables_.size());
  string_tables_.push_back(file.content(file.sections()[symbols.link]));
  entries_.reserve(most);
  const Address thumb_bit = file.header().machine == elf::kMachineArm ? 1 : 0;
  for (ByteReader in(file.content(symbols)); in.remaining() >= file.symbol_size();) {
    const elf::Symbol symbol = file.read_symbol(in);
    const int type = symbol.info & 15;
    const bool in_code = symbol.section < file.sections().size() &&
                         (file.sections()[symbol.section].flags & elf::kExecutableSection) != 0;
    const bool is_function =
        type == elf::kFunction || type == elf::kIndirectFunction || type == elf::kUntyped;
    const std::string_view name =
        symbol.size == 0 ? c_string(slice_from(string_tables_[table], symbol.name)) : "";
    // Some assemblers mark where code or data begins, with names such as $x. NASM lists f.loop, a label in f.
    const bool is_mark =
        name.starts_with('$') || (type == elf::kUntyped && name.find('.') != std::string_view::npos);
    if (!in_code || !is_function || is_mark || symbol.name == 0 || symbol.name > kMaxNameOffset) continue;
    const Address start = static_cast<Address>(symbol.value) & ~thumb_bit;
    const elf::Section& code = file.sections()[symbol.section];
    // Between two exported symbols there may be functions that have been stripped.
    const uint64_t reach = symbols.type == elf::kSymbols && start - code.address < code.size
                               ? code.address + code.size - start
                               : 0;
    const uint64_t size = std::min<uint64_t>(symbol.size != 0 ? symbol.size : reach, INT32_MAX);
    entries_.push_back({start, static_cast<uint32_t>(size), symbol.size != 0, symbol.name, table});
  }
}

std::string_view SymbolTable::name_of(const Entry& entry) const {
  const std::string_view name = c_string(slice_from(string_tables_[entry.table], entry.name));
  return name.substr(0, name.find('@'));
}

const SymbolTable::Entry* SymbolTable::find_entry(Address address, std::optional<Address> function_start,
                                                  std::string_view preferred) const {
  const Entry* best = nullptr;
  auto entry = std::ranges::upper_bound(entries_, address, {}, &Entry::start);
  for (int steps = 0; entry != entries_.begin() && steps < kLookBack; steps++) {
    --entry;
    if (best != nullptr && entry->start != best->start) break;
    const bool holds =
        entry->has_size ? address - entry->start < entry->size : entry->start == function_start;
    if (holds &&
        (best == nullptr || plainness(name_of(*entry), preferred) < plainness(name_of(*best), preferred)))
      best = &*entry;
  }
  return best;
}

std::optional<Address> SymbolTable::start_of_unsized(Address address) const {
  const auto after = std::ranges::upper_bound(entries_, address, {}, &Entry::start);
  if (after == entries_.begin()) return std::nullopt;
  const Address start = std::prev(after)->start;
  const std::span same(std::ranges::lower_bound(entries_, start, {}, &Entry::start), after);
  const auto has_size = [](const Entry& entry) { return entry.has_size != 0; };
  const auto reaches = [&](const Entry& entry) { return address - start < entry.size; };
  return std::ranges::none_of(same, has_size) && std::ranges::any_of(same, reaches) ? std::optional(start)
                                                                                    : std::nullopt;
}

std::string_view SymbolTable::find(Address address, std::optional<Address> function_start,
                                   std::string_view preferred) const {
  const Entry* entry = find_entry(address, function_start, preferred);
  return entry == nullptr ? std::string_view() : name_of(*entry);
}

std::optional<std::pair<Address, Address>> SymbolTable::extent(Address address) const {
  const Entry* entry = find_entry(address, std::nullopt, {});
  if (entry == nullptr) return std::nullopt;
  return std::pair(entry->start, entry->start + entry->size);
}

}  // namespace nfr
