#include "analysis/collapsed_input.hpp"

#include <fmt/core.h>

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

class CollapsedReader {
 public:
  explicit CollapsedReader(CallProfile& into) : into_(into), profile_(into.profile) {}

  // Takes the whole lines off the front of `text`.
  Status take_lines(std::string& text) {
    size_t start = 0;
    for (size_t end = 0; (end = text.find_first_of("\r\n", start)) < text.size(); start = end + 1) {
      if (Status added = add_line(trim(std::string_view(text).substr(start, end - start))); !added)
        return added;
      line_number_ += text[end] == '\n' ? 1 : 0;
    }
    text.erase(0, start);
    return {};
  }

  bool has_stacks() const { return has_stacks_; }

 private:
  Status add_line(std::string_view line) {
    constexpr uint64_t kMaxCount = uint64_t{1} << 48;
    constexpr size_t kQuoted = 60;
    if (line.starts_with(kUtf8Mark)) line.remove_prefix(kUtf8Mark.size());
    if (line.empty() || line.starts_with("# ") || line == "#") return {};
    const size_t gap = line.find_last_of(" \t");
    const std::optional<uint64_t> count =
        gap < line.size() ? parse_number<uint64_t>(line.substr(gap + 1)) : std::nullopt;
    if (!count || *count > kMaxCount) {
      const std::string_view end = line.substr(line.size() - std::min(line.size(), kQuoted));
      return Error{
          fmt::format("it is no recording, and line {} is no collapsed stack, which ends in a space and a "
                      "whole number: {}'{}'",
                      line_number_, end.size() < line.size() ? "..." : "", end)};
    }
    has_stacks_ = true;
    frames_.clear();
    details_.clear();
    const std::vector<std::string_view> names = split(trim(line.substr(0, gap)), ";");
    for (auto name = names.rbegin(); name != names.rend(); ++name) add_frame(*name);
    if (frames_.empty()) add_frame("[no stack]");
    if (!passes_filter()) {
      profile_.filtered_samples += *count;
      return {};
    }
    into_.add(frames_, details_, *count);
    profile_.samples += *count;
    if (frames_.back() == FunctionTable::kTruncated) profile_.losses.truncated_stacks += *count;
    return {};
  }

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
  uint64_t line_number_ = 1;
  bool has_stacks_ = false;
};

}  // namespace

bool looks_like_text(ByteSpan start) {
  const std::string_view text = as_text(start);
  if (text.empty() || text.starts_with("\x1f\x8b") || std::string_view("FLR").starts_with(text)) return false;
  return is_utf16(text) || text.find('\0') == std::string_view::npos;
}

Status read_collapsed(consumer::Source& source, CallProfile& into) {
  constexpr size_t kMaxLineLength = 64 << 20;
  const Filter& filter = into.profile.request.filter;
  if (filter.begin || filter.end || filter.picks_threads() || !filter.processes.empty() ||
      into.profile.request.root != Root::kNothing)
    return Error{"collapsed stacks have no times, threads or processes to filter by"};
  if (into.profile.request.measure != Measure::kCpu)
    return Error{"collapsed stacks do not say what they measure, so " +
                 std::string(into.profile.measure().flag) + " cannot pick from them"};
  CollapsedReader reader(into);
  std::string text;
  std::vector<uint8_t> block(1 << 20);
  for (bool is_at_end = false; !is_at_end;) {
    const Result<size_t> size = source.read(block);
    if (!size) return size.error();
    text += as_text(ByteSpan(block).first(*size));
    is_at_end = *size == 0;
    if (is_at_end) text = (is_utf16(text) ? from_utf16(text) : text) + '\n';
    if (is_utf16(text)) continue;
    if (Status taken = reader.take_lines(text); !taken) return taken;
    if (text.size() > kMaxLineLength)
      return Error{"it is no recording, and its lines are too long for collapsed stacks"};
  }
  return reader.has_stacks() ? Status() : Error{"it is text that holds no stacks"};
}

}  // namespace nfr::analysis
