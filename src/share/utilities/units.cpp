#include "utilities/units.hpp"

#include <fmt/format.h>

#include <cmath>
#include <optional>
#include <span>

#include "utilities/text.hpp"

namespace nfr {
namespace {

struct Unit {
  std::string_view name;
  uint64_t scale;
};

constexpr Unit kTimeUnits[] = {{"d", kDay},          {"h", kHour},         {"m", kMinute}, {"s", kSecond},
                               {"ms", kMillisecond}, {"us", kMicrosecond}, {"ns", 1}};
constexpr Unit kSizeUnits[] = {{"", 1},          {"b", 1},          {"k", kKilobyte}, {"kb", kKilobyte},
                               {"m", kMegabyte}, {"mb", kMegabyte}, {"g", kGigabyte}, {"gb", kGigabyte}};

Result<uint64_t> parse_quantity(std::string_view text, std::span<const Unit> units, std::string_view kind,
                                std::string_view advice) {
  const auto refuse = [&](std::string_view cause) {
    return Error{fmt::format("'{}' is not a {}: {}. {}", printable(text), kind, cause, advice)};
  };
  const std::string_view trimmed = trim(text);
  const std::string_view digits = trimmed.substr(0, trimmed.find_first_not_of("0123456789."));
  const std::string unit_name = lowercase(trim(trimmed.substr(digits.size())));
  const std::optional<double> number = parse_number<double>(digits);
  if (!number) return refuse("it must begin with a number that is not negative");
  if (*number == 0 && unit_name.empty()) return uint64_t{0};

  std::vector<std::string_view> names;
  for (const Unit& unit : units) {
    names.push_back(unit.name);
    if (unit.name != unit_name) continue;
    const double value = std::round(*number * static_cast<double>(unit.scale));
    // Half the range, so that adding a clock reading cannot overflow.
    if (value >= 0x1p62) return refuse("it is too large");
    return static_cast<uint64_t>(value);
  }
  if (unit_name.empty()) return refuse("it has no unit");
  return refuse(fmt::format("unknown unit '{}'{}", printable(unit_name), suggestion(unit_name, names)));
}

}  // namespace

Result<Nanos> parse_duration(std::string_view text) {
  const auto value = parse_quantity(text, kTimeUnits, "time", "Use ns, us, ms, s, m, h or d, as in 20ms.");
  if (!value) return value.error();
  return static_cast<Nanos>(*value);
}

Result<uint64_t> parse_size(std::string_view text) {
  return parse_quantity(text, kSizeUnits, "size", "Use bytes, k, m or g, as in 20m.");
}

Result<bool> parse_boolean(std::string_view text) {
  const std::string word = lowercase(trim(text));
  if (word == "true" || word == "false") return word == "true";
  return Error{fmt::format("'{}' is neither true nor false", printable(text))};
}

std::string exact_duration(Nanos duration, std::string_view separator) {
  for (const Unit& unit : kTimeUnits) {
    const auto scale = static_cast<Nanos>(unit.scale);
    if (duration != 0 && duration % scale == 0) {
      return fmt::format("{}{}{}", duration / scale, separator, unit.name);
    }
  }
  return fmt::format("0{}s", separator);
}

std::string format_duration(Nanos duration) {
  const auto nanos = static_cast<double>(duration);
  if (duration >= 100 * kSecond) return fmt::format("{:.0f} s", nanos / kSecond);
  if (duration >= kSecond) return fmt::format("{:.2f} s", nanos / kSecond);
  if (duration >= 10 * kMillisecond) return fmt::format("{:.0f} ms", nanos / kMillisecond);
  return fmt::format("{:.2g} ms", nanos / kMillisecond);
}

std::string format_size(uint64_t bytes) {
  const auto size = static_cast<double>(bytes);
  if (bytes >= kGigabyte) return fmt::format("{:.1f} GB", size / kGigabyte);
  if (bytes >= kMegabyte) return fmt::format("{:.1f} MB", size / kMegabyte);
  if (bytes >= kKilobyte) return fmt::format("{:.1f} kB", size / kKilobyte);
  return count_of(bytes, "byte");
}

std::string format_count(uint64_t count) {
  std::string text = std::to_string(count);
  for (size_t end = text.size(); end > 3; end -= 3) text.insert(end - 3, 1, ',');
  return text;
}

std::string count_of(uint64_t count, std::string_view noun) {
  const std::string_view plural = noun.ends_with('s') ? "es" : "s";
  return fmt::format("{} {}{}", format_count(count), noun, count == 1 ? "" : plural);
}

}  // namespace nfr
