#include "utilities/calendar.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <ctime>
#include <optional>

#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr {
namespace {

namespace chrono = std::chrono;

std::tm local_fields(Nanos time) {
  const std::time_t seconds = time / kSecond;
  // Some C libraries know no time before 1970.
  const std::tm* fields = std::localtime(&seconds);
  return fields != nullptr ? *fields : std::tm{.tm_mday = 1, .tm_year = 70};
}

// H:MM or H:MM:SS[.fraction], since midnight.
std::optional<Nanos> parse_time_of_day(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, ":");
  if (parts.size() != 2 && parts.size() != 3) return std::nullopt;
  const unsigned hour = parse_number<unsigned>(parts[0]).value_or(24);
  const unsigned minute = parse_number<unsigned>(parts[1]).value_or(60);
  const double second = parts.size() == 3 ? parse_number<double>(parts[2]).value_or(-1) : 0;
  if (hour > 23 || minute > 59 || !(second >= 0 && second < 60)) return std::nullopt;
  return hour * kHour + minute * kMinute + static_cast<Nanos>(second * kSecond);
}

std::optional<chrono::year_month_day> parse_date(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, "-");
  if (parts.size() != 3) return std::nullopt;
  const int year = parse_number<int>(parts[0]).value_or(0);
  const chrono::year_month_day date{chrono::year(year),
                                    chrono::month(parse_number<uint8_t>(parts[1]).value_or(0)),
                                    chrono::day(parse_number<uint8_t>(parts[2]).value_or(0))};
  return year >= 1970 && year <= 2200 && date.ok() ? std::optional(date) : std::nullopt;
}

Nanos local_instant(std::tm day, Nanos time_of_day) {
  day.tm_hour = static_cast<int>(time_of_day / kHour);
  day.tm_min = static_cast<int>(time_of_day % kHour / kMinute);
  day.tm_sec = 0;
  day.tm_isdst = -1;
  return std::mktime(&day) * kSecond + time_of_day % kMinute;
}

std::optional<Nanos> parse_calendar_time(std::string_view text, Nanos now) {
  const size_t separator = text.find_first_of("T ");
  if (separator == std::string_view::npos) {
    const std::optional<Nanos> time = parse_time_of_day(text);
    if (!time) return std::nullopt;
    std::tm day = local_fields(now);
    if (local_instant(day, *time) > now) day.tm_mday--;
    return local_instant(day, *time);
  }
  const size_t zone = text.find_first_of("Z+-", separator);
  const std::optional<chrono::year_month_day> date = parse_date(text.substr(0, separator));
  const std::optional<Nanos> time = parse_time_of_day(text.substr(0, zone).substr(separator + 1));
  if (!date || !time) return std::nullopt;
  if (zone == std::string_view::npos) {
    std::tm day{};
    day.tm_year = static_cast<int>(date->year()) - 1900;
    day.tm_mon = static_cast<int>(static_cast<unsigned>(date->month())) - 1;
    day.tm_mday = static_cast<int>(static_cast<unsigned>(date->day()));
    return local_instant(day, *time);
  }
  const std::optional<Nanos> offset = text.substr(zone) == "Z" ? 0 : parse_time_of_day(text.substr(zone + 1));
  if (!offset) return std::nullopt;
  return chrono::sys_days(*date).time_since_epoch().count() * kDay + *time +
         (text[zone] == '-' ? *offset : -*offset);
}

}  // namespace

Nanos wall_time() {
  return chrono::duration_cast<chrono::nanoseconds>(chrono::system_clock::now().time_since_epoch()).count();
}

std::string file_name_time(Nanos time) {
  const std::tm fields = local_fields(time);
  char text[32];
  return {text, std::strftime(text, sizeof text, "%Y_%m_%d_%H_%M_%S", &fields)};
}

Result<Nanos> parse_point_in_time(std::string_view text, Nanos now) {
  if (text.starts_with('-')) {
    const Result<Nanos> ago = parse_duration(text.substr(1));
    return ago ? Result<Nanos>(now - *ago) : ago;
  }
  if (const std::optional<Nanos> time = parse_calendar_time(text, now)) return *time;
  return Error{fmt::format(
      "'{}' is not a point in time. Write -15m, 21:30, 2026-03-17T21:30:00 or 2026-03-17T21:30:00Z.",
      printable(text))};
}

Nanos utc_offset_at(Nanos time) {
  // The C library is slow at this, and zones change their offset only on a quarter of an hour.
  constexpr Nanos kStep = 15 * kMinute;
  thread_local std::pair<Nanos, Nanos> known{-1, 0};
  const Nanos start = std::clamp<Nanos>(time, 0, kForever - kDay) / kStep * kStep;
  if (known.first == start) return known.second;
  const std::tm local = local_fields(start);
  const chrono::sys_days day = chrono::year(local.tm_year + 1900) / (local.tm_mon + 1) / local.tm_mday;
  known = {start,
           day.time_since_epoch().count() * kDay + local.tm_hour * kHour + local.tm_min * kMinute - start};
  return known.second;
}

Nanos utc_offset() {
  const std::time_t now = std::time(nullptr);
  std::tm in_utc = *std::gmtime(&now);
  return (now - std::mktime(&in_utc)) * kSecond;
}

}  // namespace nfr
