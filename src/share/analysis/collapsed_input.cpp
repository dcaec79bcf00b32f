#include "analysis/collapsed_input.hpp"

#include <fmt/format.h>

#include <cmath>

#include "utilities/text.hpp"
#include "utilities/unicode.hpp"

namespace nfr::analysis {
namespace {

constexpr std::string_view kUtf8Mark = "\xef\xbb\xbf";

// As PowerShell's redirection writes it.
bool is_utf16(std::string_view text) { return text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"); }

std::string from_utf16(std::string_view text) {
  const size_t high = text[0] == '\xff' ? 1 : 0;
  std::string out;
  uint32_t lead = 0;
  for (size_t at = 2; at + 1 < text.size(); at += 2) {
    const uint32_t unit =
        static_cast<uint8_t>(text[at + high]) << 8U | static_cast<uint8_t>(text[at + 1 - high]);
    if (unit >> 10 == 0x36) {
      lead = unit & 0x3ff;
    } else {
      append_utf8(out, unit >> 10 == 0x37 ? 0x10000 + (lead << 10 | (unit & 0x3ff)) : unit);
    }
  }
  return out;
}

constexpr double kMaxCollapsedCount = 0x1p48;

// Takes the number off the end of a line, if there is one.
std::optional<double> take_count(std::string_view& line) {
  const size_t gap = line.find_last_of(" \t");
  const std::optional<double> count =
      gap < line.size() ? parse_number<double>(line.substr(gap + 1)) : std::nullopt;
  if (!count || std::isnan(*count) || std::signbit(*count) || *count > kMaxCollapsedCount)
    return std::nullopt;
  line = trim(line.substr(0, gap));
  return count;
}

// Calls `visit(line, number)` for each that is neither blank nor a comment, until it fails.
template <typename Visit>
Status for_each_stack_line(std::string_view text, Visit visit) {
  for (uint64_t number = 1; !text.empty();) {
    const size_t end = std::min(text.find_first_of("\r\n"), text.size());
    std::string_view line = trim(text.substr(0, end));
    if (line.starts_with(kUtf8Mark)) line = trim(line.substr(kUtf8Mark.size()));
    const bool is_skipped = line.empty() || line.starts_with("# ") || line == "#";
    if (Status visited = is_skipped ? Status() : visit(line, number); !visited) return visited;
    text.remove_prefix(std::min(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), text.size()));
    number++;
  }
  return {};
}

// What all lines together say about their counts.
struct CollapsedLayout {
  bool has_stacks = false;
  // A name may end in a number too, but not every name.
  bool has_two_counts = true;
  bool has_fractions = false;
  double largest = 0;

  Status add(std::string_view line, uint64_t number) {
    constexpr size_t kQuoted = 60;
    const std::optional<double> last = take_count(line);
    if (!last) {
      const std::string_view end = line.substr(line.size() - std::min(line.size(), kQuoted));
      return Error{
          fmt::format("it is no recording, and line {} is no collapsed stack, which ends in a space and a "
                      "number such as 12 or 0.5: {}'{}'",
                      number, end.size() < line.size() ? "..." : "", end)};
    }
    const std::optional<double> first = has_two_counts ? take_count(line) : std::nullopt;
    has_stacks = true;
    has_two_counts = first.has_value();
    for (const double count : {*last, first.value_or(0)}) {
      has_fractions |= count != std::floor(count);
      largest = std::max(largest, count);
    }
    return {};
  }

  uint64_t resolution() const {
    uint64_t counts = has_fractions ? 1'000'000 : 1;
    while (largest * static_cast<double>(counts) > kMaxCollapsedCount) counts /= 10;
    return counts;
  }
};

class CollapsedReader {
 public:
  explicit CollapsedReader(CallProfile& into) : into_(into), profile_(into.profile) {}

  void add(std::string_view stack, double amount) {
    const auto count = static_cast<uint64_t>(std::llround(amount * static_cast<double>(profile_.resolution)));
    frames_.clear();
    details_.clear();
    const std::vector<std::string_view> names = split(stack, ";");
    for (auto name = names.rbegin(); name != names.rend(); ++name) add_frame(*name);
    if (frames_.empty()) add_frame("[no stack]");
    if (!passes_filter()) {
      profile_.filtered_samples += count;
      return;
    }
    into_.add(frames_, details_, count);
    profile_.samples += count;
    if (frames_.back() == FunctionTable::kTruncated) profile_.losses.truncated_stacks += count;
  }

 private:
  void add_frame(std::string_view name) {
    auto known = known_.find(name);
    if (known == known_.end()) known = known_.emplace(name, parse_frame(name)).first;
    frames_.push_back(known->second.first);
    details_.push_back(known->second.second);
  }

  // Other profilers mark kernel, inlined and compiled frames as in name_[k], and modules as in module`name.
  std::pair<FunctionId, FrameDetail> parse_frame(std::string_view name) {
    for (const FunctionId id :
         {FunctionTable::kTruncated, FunctionTable::kNoStack, FunctionTable::kUnknown}) {
      if (name == profile_.functions[id].name) return {id, {}};
    }
    constexpr size_t kMarkSize = 4;
    const std::string_view tail = name.size() > kMarkSize ? name.substr(name.size() - kMarkSize) : "";
    const char mark = tail.starts_with("_[") && tail.ends_with(']') ? tail[2] : ' ';
    if (std::string_view("kij01").find(mark) != std::string_view::npos) name.remove_suffix(kMarkSize);
    Function function{std::string(name)};
    if (const size_t tick = name.find('`'); tick > 0 && tick < name.size() - 1) {
      function = {std::string(name.substr(tick + 1)), std::string(name.substr(0, tick))};
    } else if (const size_t offset = name.rfind("+0x"); offset < name.size()) {
      function.module = name.substr(0, offset);
    }
    if (mark == 'k') function.kind = Function::Kind::kKernel;
    return {profile_.functions.intern(function), {0, mark == 'i'}};
  }

  bool passes_filter() const {
    const auto is_there = [&](const std::string& pattern) {
      return std::ranges::any_of(frames_, [&](FunctionId id) {
        return id != FunctionTable::kTruncated && matches_frame(pattern, profile_.functions[id]);
      });
    };
    const Filter& filter = profile_.request.filter;
    return std::ranges::all_of(filter.includes, is_there) && std::ranges::none_of(filter.excludes, is_there);
  }

  CallProfile& into_;
  Profile& profile_;
  std::map<std::string, std::pair<FunctionId, FrameDetail>, std::less<>> known_;
  std::vector<FunctionId> frames_;
  std::vector<FrameDetail> details_;
};

}  // namespace

bool looks_like_text(ByteSpan start) {
  const std::string_view text = as_text(start);
  if (text.empty() || text.starts_with("\x1f\x8b") || std::string_view("FLR").starts_with(text)) return false;
  return is_utf16(text) || text.find('\0') == std::string_view::npos;
}

Result<bool> read_collapsed(consumer::Source& source, CallProfile& into, CollapsedCount wanted) {
  constexpr size_t kMaxLineLength = 64 << 20;
  const Filter& filter = into.profile.request.filter;
  if (filter.begin || filter.end || filter.picks_threads() || filter.picks_processes() ||
      into.profile.request.root != Root::kNothing)
    return Error{"collapsed stacks have no times, threads or processes to filter or group by"};
  if (into.profile.request.measure != Measure::kCpu)
    return Error{"collapsed stacks do not say what they measure, so " +
                 std::string(into.profile.measure().flag) + " cannot pick from them"};
  std::string text;
  std::vector<uint8_t> block(1 << 20);
  CollapsedLayout layout;
  const auto survey = [&](std::string_view line, uint64_t number) { return layout.add(line, number); };
  for (size_t line_start = 0;;) {
    const Result<size_t> size = source.read(block);
    if (!size) return size.error();
    if (*size == 0) break;
    const std::string_view more = as_text(ByteSpan(block).first(*size));
    const bool is_first = line_start == 0;
    if (const size_t end = more.find_last_of("\r\n"); end < more.size()) line_start = text.size() + end + 1;
    text += more;
    if (text.size() - line_start > kMaxLineLength)
      return Error{"it is no recording, and its lines are too long for collapsed stacks"};
    // Other text is refused before all of it is in memory.
    if (!is_first || is_utf16(text)) continue;
    if (Status start = for_each_stack_line(std::string_view(text).substr(0, line_start), survey); !start)
      return start.error();
  }
  if (is_utf16(text)) text = from_utf16(text);
  if (Status surveyed = for_each_stack_line(text, survey); !surveyed) return surveyed.error();
  if (!layout.has_stacks) return Error{"it is text that holds no stacks"};
  into.profile.resolution = layout.resolution();
  CollapsedReader reader(into);
  const Status read = for_each_stack_line(text, [&](std::string_view line, uint64_t) {
    const double last = take_count(line).value_or(0);
    const double first = layout.has_two_counts ? take_count(line).value_or(0) : last;
    reader.add(line, wanted == CollapsedCount::kBefore ? first : last);
    return Status();
  });
  return read ? Result<bool>(layout.has_two_counts) : read.error();
}

}  // namespace nfr::analysis
