#include "symbols/debug_info.hpp"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "symbols/demangle.hpp"
#include "symbols/line_program.hpp"
#include "symbols/with_elfutils/dwarf_image.hpp"
#include "symbols/with_elfutils/function_scope.hpp"
#include "symbols/with_elfutils/split_units.hpp"
#include "utilities/hash_map.hpp"

namespace nfr {
namespace {

constexpr int kDeepestNesting = 256;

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
  bool add(const UnitEntries& unit, Dwarf_Die& die, DebugShare& share) {
    bool fits = true;
    unit.for_each_range(die, [&](Dwarf_Addr start, Dwarf_Addr end) {
      // The linker leaves the functions that it has dropped at address 0.
      if (start == 0 || start >= end) return true;
      // The vector doubles, and sorting takes a buffer.
      const uint64_t bytes = ranges_.size() * sizeof(Range);
      fits = ranges_.size() < ranges_.capacity() || share.take(bytes, bytes);
      if (fits) ranges_.push_back({start, end, die});
      return fits;
    });
    return fits;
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
bool collect_functions(const UnitEntries& unit, Dwarf_Die& scope, RangeIndex& functions, DebugShare& share,
                       int depth) {
  bool fits = true;
  for_each_child(scope, [&](Dwarf_Die& die) {
    const int tag = dwarf_tag(&die);
    if (tag == DW_TAG_subprogram) fits = functions.add(unit, die, share);
    const bool may_hold_functions = tag == DW_TAG_subprogram || tag == DW_TAG_namespace ||
                                    tag == DW_TAG_module || tag == DW_TAG_structure_type ||
                                    tag == DW_TAG_class_type || tag == DW_TAG_union_type ||
                                    tag == DW_TAG_lexical_block;
    if (fits && may_hold_functions && depth < kDeepestNesting)
      fits = collect_functions(unit, die, functions, share, depth + 1);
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

// libdw gives it relative to the directory of the compiler, unless that is relative itself.
std::string whole_path(Dwarf_Die& unit, std::string_view file) {
  const std::string directory = std::string(text_of(unit, DW_AT_comp_dir)) + '/';
  return (file.starts_with('/') || file.starts_with(directory) || directory == "/" ? "" : directory) +
         std::string(file);
}

class Libdw : public DebugInfo {
 public:
  Libdw(FileOrigin origin, std::string module_path, DebugPlaces places)
      : origin_(std::move(origin)), module_path_(std::move(module_path)), places_(std::move(places)) {}

  // The first lookup reads all address ranges, and makes a record of every unit before the one that it finds.
  Status prepare(const ElfFile& file) {
    auto image = DwarfImage::open(file, origin_, places_, inflated_share_);
    if (!image) return image.error();
    image_ = std::move(*image);
    split_units_.emplace(image_->sections(), origin_, module_path_, places_, share_);
    const uint64_t units = image_->count_units();
    if (units == 0) return Error{"its section .debug_info is damaged"};
    const uint64_t ranges = image_->sections()[".debug_aranges"].size() / (2 * file.word_size());
    if (!share_.take(units * kBytesPerUnit + ranges * kKeptPerAddressRange, ranges * kPassingPerAddressRange))
      return Error{.out_of_memory = true};
    const DebugShare::Meter meter(share_);
    if (Dwarf_CU* first = nullptr;
        dwarf_get_units(image_->get(), first, &first, nullptr, nullptr, nullptr, nullptr) < 0)
      return Error{dwarf_errmsg(-1)};
    Dwarf_Aranges* all = nullptr;
    dwarf_getaranges(image_->get(), &all, nullptr);
    return {};
  }

  std::vector<SourcePosition> positions(Address address) override {
    std::vector<SourcePosition> outermost_first(1);
    if (!share_.may_go_on()) return outermost_first;
    std::optional<Dwarf_Die> root = unit_of(address);
    const Unit* unit = root ? read_unit(*root) : nullptr;
    if (unit == nullptr) return outermost_first;
    std::optional<Dwarf_Die> scope = unit->functions.find(address);
    if (scope) outermost_first[0].own_symbol = symbol_of(*scope);
    for (int depth = 0; scope && depth < kDeepestNesting; depth++) {
      scope = inner_scope(unit->entries, *scope, address);
      if (!scope || dwarf_tag(&*scope) != DW_TAG_inlined_subroutine || symbol_of(*scope).empty()) continue;
      outermost_first.back().line = number_of(*scope, DW_AT_call_line);
      if (dwarf_hasattr(&*scope, DW_AT_call_file) != 0) {
        const auto file = static_cast<size_t>(number_of(*scope, DW_AT_call_file));
        outermost_first.back().file = shown_path(*root, dwarf_filesrc(unit->files, file, nullptr, nullptr));
      }
      outermost_first.push_back({symbol_of(*scope), 0, scope_unless_mangled(*scope)});
    }
    if (Dwarf_Line* line = dwarf_getsrc_die(&*root, address)) {
      dwarf_lineno(line, &outermost_first.back().line);
      if (unit->is_whole)
        outermost_first.back().file = shown_path(*root, dwarf_linesrc(line, nullptr, nullptr));
    }
    return {outermost_first.rbegin(), outermost_first.rend()};
  }

  SourceLine source_line(Address address) override {
    std::optional<Dwarf_Die> unit = unit_of(address);
    Dwarf_Line* line = unit && read_unit(*unit) != nullptr ? dwarf_getsrc_die(&*unit, address) : nullptr;
    const char* file = line != nullptr ? dwarf_linesrc(line, nullptr, nullptr) : nullptr;
    if (file == nullptr) return {};
    SourceLine source{whole_path(*unit, file)};
    dwarf_lineno(line, &source.line);
    return source;
  }

 private:
  struct Unit {
    UnitEntries entries;
    RangeIndex functions;
    Dwarf_Files* files = nullptr;
    // False if its split part is missing.
    bool is_whole = false;
  };

  std::string_view shown_path(Dwarf_Die& unit, const char* file) {
    if (file == nullptr) return {};
    const auto [entry, is_new] = paths_.try_emplace(file);
    if (is_new) entry->second = std::filesystem::path(whole_path(unit, file)).lexically_normal().string();
    return entry->second;
  }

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

  static std::optional<Dwarf_Die> inner_scope(const UnitEntries& unit, Dwarf_Die scope, Address address) {
    bool holds = false;
    const std::function<bool(Dwarf_Addr, Dwarf_Addr)> check = [&](Dwarf_Addr start, Dwarf_Addr end) {
      holds = start <= address && address < end;
      return !holds;
    };
    std::optional<Dwarf_Die> inner;
    for_each_child(scope, [&](Dwarf_Die& die) {
      const int tag = dwarf_tag(&die);
      if (tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) unit.for_each_range(die, check);
      if (holds) inner = die;
      return !holds;
    });
    return inner;
  }

  std::optional<Dwarf_Die> unit_of(Address address) {
    if (Dwarf_Die unit; dwarf_addrdie(image_->get(), address, &unit) != nullptr) return unit;
    // Clang writes no .debug_aranges.
    if (!units_) {
      const DebugShare::Meter meter(share_);
      units_.emplace();
      Dwarf_CU* unit = nullptr;
      int count = 0;
      for (Dwarf_Die die;
           dwarf_get_units(image_->get(), unit, &unit, nullptr, nullptr, &die, nullptr) == 0;) {
        if (!units_->add({die}, die, share_) || (++count % kUnitsBetweenMeasurements == 0 && !share_.take(0)))
          break;
      }
      units_->sort();
    }
    return units_->find(address);
  }

  // Reads its lines and lists its functions. Null if the budget has no room for both. libdw's own search for
  // a function would walk the whole unit for every address.
  const Unit* read_unit(Dwarf_Die root) {
    const auto [entry, is_new] = read_units_.try_emplace(dwarf_dieoffset(&root));
    if (!is_new) return entry->second.get();
    // Measuring walks malloc's free lists, so the lookups, which allocate little, are not measured.
    const DebugShare::Meter meter(share_);
    if (!read_lines(root)) return nullptr;
    const std::optional<UnitEntries> entries = split_units_->entries_of(root);
    auto unit = std::make_unique<Unit>(
        Unit{.entries = entries.value_or(UnitEntries{root}), .is_whole = bool(entries)});
    dwarf_getsrcfiles(&root, &unit->files, nullptr);
    if (!collect_functions(unit->entries, unit->entries.root, unit->functions, share_, 0)) return nullptr;
    unit->functions.sort();
    return (entry.value() = std::move(unit)).get();
  }

  bool read_lines(Dwarf_Die& unit) {
    Dwarf_Attribute attribute;
    Dwarf_Word offset = UINT64_MAX;
    dwarf_formudata(dwarf_attr(&unit, DW_AT_stmt_list, &attribute), &offset);
    // Spares the count once the budget is full.
    if (!share_.take(0)) return false;
    const uint64_t rows = count_line_rows(slice_from(image_->sections()[".debug_line"], offset));
    if (!share_.take(rows * kKeptPerLineRow, rows * kPassingPerLineRow)) return false;
    Dwarf_Lines* lines = nullptr;
    size_t count = 0;
    if (dwarf_getsrclines(&unit, &lines, &count) != 0 && dwarf_hasattr(&unit, DW_AT_stmt_list) != 0 &&
        !std::exchange(has_reported_lines_, true))
      places_.report("some lines in " + origin_.path + " cannot be read: " + dwarf_errmsg(-1));
    return true;
  }

  const FileOrigin origin_;
  const std::string module_path_;
  const DebugPlaces places_;
  DebugShare inflated_share_{places_.budget};
  DebugShare share_{places_.budget};
  std::unique_ptr<DwarfImage> image_;
  std::optional<SplitUnits> split_units_;
  std::optional<RangeIndex> units_;
  HashMap<uint64_t, std::unique_ptr<Unit>> read_units_;
  HashMap<uint64_t, std::string> scopes_;
  // By libdw's own copy of the name. They must not move.
  std::map<const char*, std::string> paths_;
  bool has_reported_lines_ = false;
};

}  // namespace

std::unique_ptr<DebugInfo> DebugInfo::open(const ElfFile& file, const FileOrigin& origin,
                                           const std::string& module_path, const DebugPlaces& places) {
  if (!has_dwarf(file)) return nullptr;
  auto info = std::make_unique<Libdw>(origin, module_path, places);
  const Status prepared = info->prepare(file);
  if (prepared) return info;
  if (!prepared.error().out_of_memory)
    places.report("the debug data in " + origin.path + " cannot be read: " + prepared.error().message);
  return nullptr;
}

}  // namespace nfr
