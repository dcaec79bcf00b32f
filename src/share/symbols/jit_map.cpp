#include "symbols/jit_map.hpp"

#include <algorithm>
#include <vector>

#include "runtime/machine/clock.hpp"
#include "runtime/process/inspection.hpp"
#include "runtime/process/process_memory.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr {
namespace {

constexpr size_t kMaxLineLength = 1024;
constexpr size_t kMaxNameMemory = 32 * kMegabyte;
constexpr size_t kEntryOverhead = 112;
constexpr size_t kComparedSize = 4 * kKilobyte;
constexpr size_t kReadSize = 64 * kKilobyte;
// At one go, so that a huge list cannot stall the recorder.
constexpr int kMaxReads = 256;
constexpr Nanos kRetryPeriod = 100 * kMillisecond;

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
  if (!start || !size || *start + *size <= *start || line.empty()) return;
  auto first = code_.lower_bound(*start);
  if (first != code_.begin() && std::prev(first)->second.end > *start) --first;
  for (const auto last = code_.lower_bound(*start + *size); first != last; first = code_.erase(first))
    bytes_ -= kEntryOverhead + first->second.name.size();
  const Code& added = code_[*start] = {*start + *size, printable(line), lines_++};
  bytes_ += kEntryOverhead + added.name.size();
  if (bytes_ > kMaxNameMemory) forget_older_half();
}

// A runtime's newest code is the likeliest to run.
void JitNames::forget_older_half() {
  std::vector<uint64_t> lines;
  lines.reserve(code_.size());
  for (const auto& [start, code] : code_) lines.push_back(code.line);
  const auto middle = lines.begin() + static_cast<ptrdiff_t>(lines.size() / 2);
  std::nth_element(lines.begin(), middle, lines.end());
  std::erase_if(code_, [&](const auto& entry) {
    if (entry.second.line >= *middle) return false;
    bytes_ -= kEntryOverhead + entry.second.name.size();
    return true;
  });
  has_overflowed_ = true;
}

std::string_view JitNames::find(Address address) const {
  const auto after = code_.upper_bound(address);
  if (after == code_.begin() || address >= std::prev(after)->second.end) return {};
  return std::prev(after)->second.name;
}

bool JitMap::is_as_read() {
  return file_->read_at(0, head_.size()).value_or("") == head_ &&
         file_->read_at(offset_ - tail_.size(), tail_.size()).value_or("") == tail_;
}

void JitMap::read_on() {
  if (!is_as_read()) {
    names_ = {};
    offset_ = 0;
    head_ = tail_ = "";
  }
  is_lagging_ = true;
  for (int reads = 0; is_lagging_ && reads < kMaxReads; reads++) {
    const std::string text = file_->read_at(offset_, kReadSize).value_or("");
    names_.append(text);
    if (offset_ < kComparedSize) head_ += text.substr(0, kComparedSize - head_.size());
    tail_ += text;
    tail_.erase(0, tail_.size() - std::min(tail_.size(), kComparedSize));
    offset_ += text.size();
    is_lagging_ = text.size() == kReadSize;
  }
}

std::string_view JitMap::find(ProcessId process, Address address, Nanos time) {
  if (time >= next_read_) {
    next_read_ = os::monotonic_time();
    // Another file may have taken its name. One that has only been deleted is still right.
    if (next_read_ >= next_opening_) {
      next_opening_ = next_read_ + kRetryPeriod;
      if (Result<File> opened = os::open_generated_code_list(process)) file_ = std::move(*opened);
    }
    if (file_) read_on();
  }
  return is_lagging_ ? std::string_view() : names_.find(address);
}

}  // namespace nfr
