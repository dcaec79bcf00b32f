#include "symbols/jit_names.hpp"

#include <algorithm>
#include <vector>

#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr {
namespace {

constexpr size_t kMaxLineLength = 1024;
constexpr size_t kMaxNameMemory = 32 * kMegabyte;
constexpr size_t kEntryOverhead = 112;

std::optional<Address> take_number(std::string_view& line) {
  const std::string_view word = line.substr(0, line.find(' '));
  line = trim(line.substr(word.size()));
  return parse_number<Address>(word.starts_with("0x") ? word.substr(2) : word, 16);
}

}  // namespace

void JitNames::append(std::string_view text) {
  while (!text.empty()) {
    const size_t end = text.find('\n');
    unfinished_line_ += text.substr(0, std::min(end, kMaxLineLength - unfinished_line_.size()));
    if (end == std::string_view::npos) return;
    add_line(unfinished_line_);
    unfinished_line_.clear();
    text.remove_prefix(end + 1);
  }
}

void JitNames::add_line(std::string_view line) {
  const std::optional<Address> start = take_number(line);
  const std::optional<Address> size = take_number(line);
  if (start && size) add(*start, *size, line);
}

void JitNames::add(Address start, Address size, std::string_view name, Nanos time) {
  if (start + size <= start || name.empty()) return;
  auto first = code_.lower_bound(start);
  if (first != code_.begin() && std::prev(first)->second.end > start) --first;
  const auto last = code_.lower_bound(start + size);
  const Nanos since = first != last ? time : 0;
  for (; first != last; first = code_.erase(first)) bytes_ -= kEntryOverhead + first->second.name.size();
  const Code& added = code_[start] = {start + size, printable(name), added_++, since};
  bytes_ += kEntryOverhead + added.name.size();
  if (bytes_ > kMaxNameMemory) forget_older_half();
}

// The old place keeps the name for earlier samples, until other code takes it.
void JitNames::move(Address from, Address to, Nanos time) {
  if (const auto found = code_.find(from); found != code_.end())
    add(to, found->second.end - from, std::string(found->second.name), time);
}

// A runtime's newest code is the likeliest to run.
void JitNames::forget_older_half() {
  std::vector<uint64_t> orders;
  orders.reserve(code_.size());
  for (const auto& [start, code] : code_) orders.push_back(code.order);
  const auto middle = orders.begin() + static_cast<ptrdiff_t>(orders.size() / 2);
  std::nth_element(orders.begin(), middle, orders.end());
  std::erase_if(code_, [&](const auto& entry) {
    if (entry.second.order >= *middle) return false;
    bytes_ -= kEntryOverhead + entry.second.name.size();
    return true;
  });
  has_overflowed_ = true;
}

std::string_view JitNames::find(Address address, Nanos time) const {
  const auto after = code_.upper_bound(address);
  if (after == code_.begin() || address >= std::prev(after)->second.end ||
      time < std::prev(after)->second.since)
    return {};
  return std::prev(after)->second.name;
}

}  // namespace nfr
