#include "symbols/debug_info.hpp"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <libelf.h>

#include <algorithm>

#include "symbols/demangle.hpp"
#include "symbols/line_program.hpp"
#include "symbols/with_elfutils/dwarf_image.hpp"
#include "symbols/with_elfutils/function_scope.hpp"
#include "utilities/hash_map.hpp"

namespace nfr {
namespace {

constexpr int kDeepestNesting = 256;
constexpr int kMaxRanges = 1 << 16;

// What libdw 0.188 allocates. It sorts address ranges and rows in lists, which it then copies and frees.
constexpr uint64_t kBytesPerUnit = 1200;
constexpr uint64_t kKeptPerAddressRange = 24;
constexpr uint64_t kPassingPerAddressRange = 56;
constexpr uint64_t kKeptPerLineRow = 56;
constexpr uint64_t kPassingPerLineRow = 96;
// The abbreviations of this many units are a few megabytes at most.
constexpr int kUnitsBetweenMeasurements = 64;

// The code of units or of functions.
class RangeIndex {
 public:
  // False if the budget has no room.
  bool add(Dwarf_Die& die, DebugShare& share) {
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    ptrdiff_t next = 0;
    for (int count = 0; count < kMaxRanges && (next = dwarf_ranges(&die, next, &base, &start, &end)) > 0;
         count++) {
      // The linker leaves the functions that it has dropped at address 0.
      if (start == 0 || start >= end) continue;
      // The vector doubles, and sorting takes a buffer.
      const uint64_t bytes = ranges_.size() * sizeof(Range);
      if (ranges_.size() == ranges_.capacity() && !share.take(bytes, bytes)) return false;
      ranges_.push_back({start, end, die});
    }
    return true;
  }

  void sort() { std::ranges::stable_sort(ranges_, {}, &Range::start); }

  std::optional<Dwarf_Die> find(Address address) const {
    const auto after = std::ranges::upper_bound(ranges_, address, {}, &Range::start);
    if (after == ranges_.begin() || address >= std::prev(after)->end) return std::nullopt;
    return std::prev(after)->die;
  }

 private:
  struct Range {
    Dwarf_Addr start;
    Dwarf_Addr end;
    Dwarf_Die die;
  };

  std::vector<Range> ranges_;
};

template <typename Visit>
void for_each_child(Dwarf_Die& parent, Visit visit) {
  Dwarf_Die child;
  if (dwarf_child(&parent, &child) != 0) return;
  while (visit(child) && dwarf_siblingof(&child, &child) == 0) {
  }
}

// False if the budget has no room for all.
bool collect_functions(Dwarf_Die& scope, RangeIndex& functions, DebugShare& share, int depth) {
  bool fits = true;
  for_each_child(scope, [&](Dwarf_Die& die) {
    const int tag = dwarf_tag(&die);
    if (tag == DW_TAG_subprogram) fits = functions.add(die, share);
    const bool may_hold_functions = tag == DW_TAG_subprogram || tag == DW_TAG_namespace ||
                                    tag == DW_TAG_module || tag == DW_TAG_structure_type ||
                                    tag == DW_TAG_class_type || tag == DW_TAG_union_type ||
                                    tag == DW_TAG_lexical_block;
    if (fits && may_hold_functions && depth < kDeepestNesting)
      fits = collect_functions(die, functions, share, depth + 1);
    return fits;
  });
  return fits;
}

// 0 if it is absent.
int number_of(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr_integrate(&die, name, &attribute), &number);
  return number <= INT32_MAX ? static_cast<int>(number) : 0;
}

// A linkage name that is not mangled is an assembler alias, such as glibc's __GI_ ones.
std::string_view symbol_of(Dwarf_Die& function) {
  std::string_view linkage = text_of(function, DW_AT_linkage_name);
  if (linkage.empty()) linkage = text_of(function, DW_AT_MIPS_linkage_name);
  const std::string_view name = text_of(function, DW_AT_name);
  return is_mangled(linkage) || name.empty() ? linkage : name;
}

// GCC may split a function and inline one part back into the other. That "call" stands at the function's
// own name, which tells it from recursion.
bool is_part_of(Dwarf_Die& inlined, Dwarf_Die& function) {
  return symbol_of(inlined) == symbol_of(function) &&
         number_of(inlined, DW_AT_call_line) == number_of(inlined, DW_AT_decl_line) &&
         number_of(inlined, DW_AT_call_column) == number_of(inlined, DW_AT_decl_column);
}

bool is_cpp(int language) {
  // The last two are C++17 and C++20, which older headers lack.
  constexpr int kLanguages[] = {DW_LANG_C_plus_plus,
                                DW_LANG_C_plus_plus_03,
                                DW_LANG_C_plus_plus_11,
                                DW_LANG_C_plus_plus_14,
                                0x2a,
                                0x2b};
  return std::ranges::count(kLanguages, language) > 0;
}

class Libdw : public DebugInfo {
 public:
  Libdw(const ElfFile& file, const DebugPlaces& places) : share_(places.budget), image_(file, places) {}

  // The first lookup reads all address ranges, and makes a record of every unit before the one that it finds.
  bool prepare() {
    if (dwarf_ == nullptr) return false;
    const uint64_t ranges = image_.section(".debug_aranges").size() / (2 * sizeof(Address));
    if (!share_.take(image_.count_units() * kBytesPerUnit + ranges * kKeptPerAddressRange,
                     ranges * kPassingPerAddressRange))
      return false;
    const DebugShare::Meter meter(share_);
    Dwarf_Aranges* all = nullptr;
    dwarf_getaranges(dwarf_, &all, nullptr);
    return true;
  }

  std::vector<SourcePosition> positions(Address address) override {
    std::vector<SourcePosition> outermost_first(1);
    if (!share_.may_go_on()) return outermost_first;
    std::optional<Dwarf_Die> unit = unit_of(address);
    const RangeIndex* functions = unit ? read_unit(*unit) : nullptr;
    if (functions == nullptr) return outermost_first;
    std::optional<Dwarf_Die> scope = functions->find(address);
    Dwarf_Die function = scope.value_or(Dwarf_Die{});
    if (scope) outermost_first[0].own_symbol = symbol_of(function);
    for (int depth = 0; scope && depth < kDeepestNesting; depth++) {
      scope = inner_scope(*scope, address);
      if (!scope || dwarf_tag(&*scope) != DW_TAG_inlined_subroutine || symbol_of(*scope).empty()) continue;
      if (is_part_of(*scope, function)) continue;
      function = *scope;
      outermost_first.back().line = number_of(*scope, DW_AT_call_line);
      outermost_first.push_back({symbol_of(*scope), 0, scope_unless_mangled(*scope)});
    }
    if (Dwarf_Line* line = dwarf_getsrc_die(&*unit, address))
      dwarf_lineno(line, &outermost_first.back().line);
    return {outermost_first.rbegin(), outermost_first.rend()};
  }

  SourceLine source_line(Address address) override {
    std::optional<Dwarf_Die> unit = unit_of(address);
    Dwarf_Line* line = unit && read_unit(*unit) != nullptr ? dwarf_getsrc_die(&*unit, address) : nullptr;
    const char* file = line != nullptr ? dwarf_linesrc(line, nullptr, nullptr) : nullptr;
    if (file == nullptr) return {};
    const std::string_view directory = text_of(*unit, DW_AT_comp_dir);
    SourceLine source{file[0] == '/' || directory.empty() ? file : std::string(directory) + '/' + file};
    dwarf_lineno(line, &source.line);
    return source;
  }

 private:
  std::string scope_unless_mangled(Dwarf_Die& call) {
    constexpr size_t kMaxKeptScopes = 10000;
    Dwarf_Attribute link;
    Dwarf_Die origin;
    Dwarf_Die unit;
    if (is_mangled(symbol_of(call)) ||
        dwarf_formref_die(dwarf_attr(&call, DW_AT_abstract_origin, &link), &origin) == nullptr ||
        dwarf_diecu(&call, &unit, nullptr, nullptr) == nullptr || !is_cpp(dwarf_srclang(&unit)))
      return "";
    if (scopes_.size() > kMaxKeptScopes) scopes_.clear();
    const auto [entry, is_new] = scopes_.try_emplace(reinterpret_cast<Address>(origin.addr));
    if (is_new) entry.value() = scope_of_function(origin);
    return entry->second;
  }

  static std::optional<Dwarf_Die> inner_scope(Dwarf_Die scope, Address address) {
    std::optional<Dwarf_Die> inner;
    for_each_child(scope, [&](Dwarf_Die& die) {
      const int tag = dwarf_tag(&die);
      if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) && dwarf_haspc(&die, address) > 0)
        inner = die;
      return !inner;
    });
    return inner;
  }

  std::optional<Dwarf_Die> unit_of(Address address) {
    if (Dwarf_Die unit; dwarf_addrdie(dwarf_, address, &unit) != nullptr) return unit;
    // Clang writes no .debug_aranges.
    if (!units_) {
      const DebugShare::Meter meter(share_);
      units_.emplace();
      Dwarf_CU* unit = nullptr;
      int count = 0;
      for (Dwarf_Die die; dwarf_get_units(dwarf_, unit, &unit, nullptr, nullptr, &die, nullptr) == 0;) {
        if (!units_->add(die, share_) || (++count % kUnitsBetweenMeasurements == 0 && !share_.take(0))) break;
      }
      units_->sort();
    }
    return units_->find(address);
  }

  // Reads its lines and gives its functions, or null if the budget has no room for both. libdw's own search
  // for a function would walk the whole unit for every address.
  const RangeIndex* read_unit(Dwarf_Die unit) {
    const auto [entry, is_new] = functions_.try_emplace(dwarf_dieoffset(&unit));
    if (!is_new) return entry->second.get();
    // Measuring walks malloc's free lists, so the lookups, which allocate little, are not measured.
    const DebugShare::Meter meter(share_);
    if (read_lines(unit)) {
      Dwarf_Die whole = image_.whole_unit(unit, share_);
      if (RangeIndex functions; collect_functions(whole, functions, share_, 0)) {
        functions.sort();
        entry.value() = std::make_unique<RangeIndex>(std::move(functions));
      }
    }
    return entry->second.get();
  }

  bool read_lines(Dwarf_Die& unit) {
    Dwarf_Attribute attribute;
    Dwarf_Word offset = UINT64_MAX;
    dwarf_formudata(dwarf_attr(&unit, DW_AT_stmt_list, &attribute), &offset);
    // Spares the count once the budget is full.
    if (!share_.take(0)) return false;
    const uint64_t rows = count_line_rows(slice_from(image_.section(".debug_line"), offset));
    if (!share_.take(rows * kKeptPerLineRow, rows * kPassingPerLineRow)) return false;
    Dwarf_Lines* lines = nullptr;
    size_t count = 0;
    dwarf_getsrclines(&unit, &lines, &count);
    return true;
  }

  DebugShare share_;
  DwarfImage image_;
  Dwarf* dwarf_ = image_.get();
  std::optional<RangeIndex> units_;
  HashMap<uint64_t, std::unique_ptr<RangeIndex>> functions_;
  HashMap<uint64_t, std::string> scopes_;
};

}  // namespace

std::unique_ptr<DebugInfo> DebugInfo::open(const ElfFile& file, const DebugPlaces& places) {
  if (!has_dwarf(file)) return nullptr;
  auto info = std::make_unique<Libdw>(file, places);
  return info->prepare() ? std::move(info) : nullptr;
}

}  // namespace nfr
