#include "symbols/kernel_symbols.hpp"

#include <algorithm>

#include "runtime/memory_reserve.hpp"
#include "runtime/process/inspection.hpp"
#include "runtime/process/process_memory.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr {
namespace {

// Beyond this lies the code of something loaded later.
constexpr Address kMaxKernelFunctionSize = 128 * kKilobyte;

}  // namespace

KernelSymbols::KernelSymbols(std::string_view list) {
  add_lines(list);
  sort();
}

// The list has megabytes. Touching fresh memory for all of it, or for a table that grows, would cost half as
// much again as reading it does.
KernelSymbols KernelSymbols::of_this_kernel() {
  constexpr size_t kUsualCount = 250000;
  constexpr size_t kUsualNameSize = 24;
  KernelSymbols symbols("");
  if (!os::may_allocate(kUsualCount * (sizeof(Entry) + kUsualNameSize))) return symbols;
  symbols.entries_.reserve(kUsualCount);
  symbols.names_.reserve(kUsualCount * kUsualNameSize);
  Result<File> file = os::open_kernel_symbol_list();
  for (std::string text; file;) {
    const Result<std::string> more = file->read(32 * kKilobyte);
    if (!more || more->empty()) break;
    const size_t whole = (text += *more).rfind('\n') + 1;
    symbols.add_lines(std::string_view(text).substr(0, whole));
    text.erase(0, whole);
  }
  symbols.sort();
  return symbols;
}

void KernelSymbols::add_lines(std::string_view list) {
  while (!list.empty()) {
    const std::string_view line = list.substr(0, list.find('\n'));
    list.remove_prefix(std::min(line.size() + 1, list.size()));
    const size_t blank = line.find(' ');
    const Address start = parse_number<Address>(line.substr(0, blank), 16).value_or(0);
    if (start == 0 || blank == std::string_view::npos || line.size() < blank + 4) continue;
    std::string_view name = line.substr(blank + 3);
    // The module follows a tab, and the compiler's note on a specialised copy follows a dot.
    name = name.substr(0, std::min(name.find('\t'), name.find('.', 1)));
    // The padding before a function is never run.
    if (name.starts_with("__pfx_")) continue;
    const bool is_function = std::string_view("tTwW").find(line[blank + 1]) != std::string_view::npos;
    entries_.push_back({start, is_function ? static_cast<uint32_t>(names_.size()) : 0});
    if (is_function) names_.append(name).push_back('\0');
  }
}

void KernelSymbols::sort() {
  if (!std::ranges::is_sorted(entries_, {}, &Entry::start))
    std::ranges::stable_sort(entries_, {}, &Entry::start);
}

std::string_view KernelSymbols::find(Address address) const {
  const auto after = std::ranges::upper_bound(entries_, address, {}, &Entry::start);
  if (after == entries_.begin() || address - std::prev(after)->start > kMaxKernelFunctionSize) return {};
  return names_.c_str() + std::prev(after)->name;
}

}  // namespace nfr
