#include "symbols/jit_map.hpp"

#include "runtime/machine/clock.hpp"
#include "runtime/process/inspection.hpp"
#include "runtime/process/process_memory.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr {
namespace {

constexpr size_t kMaxLineLength = 1024;
constexpr size_t kMaxEntries = 300000;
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
  code_.erase(first, code_.lower_bound(*start + *size));
  if (code_.size() < kMaxEntries) code_[*start] = {*start + *size, printable(line)};
}

std::string_view JitNames::find(Address address) const {
  const auto after = code_.upper_bound(address);
  if (after == code_.begin() || address >= std::prev(after)->second.end) return {};
  return std::prev(after)->second.name;
}

std::string_view JitMap::find(ProcessId process, Address address, Nanos time) {
  if (time >= next_read_) {
    next_read_ = os::monotonic_time();
    if (!file_) {
      if (Result<File> opened = os::open_generated_code_list(process)) file_ = std::move(*opened);
    }
    if (!file_) next_read_ += kRetryPeriod;
    for (int reads = 0; file_ && reads < kMaxReads; reads++) {
      const std::string text = file_->read(kReadSize).value_or("");
      names_.append(text);
      if (text.size() < kReadSize) break;
    }
  }
  return names_.find(address);
}

}  // namespace nfr
