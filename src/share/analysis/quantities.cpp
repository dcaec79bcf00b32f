#include "analysis/quantities.hpp"

#include <fmt/format.h>

#include <chrono>

#include "utilities/text.hpp"

namespace nfr::analysis {
namespace {

using consumer::Unit;

constexpr int64_t kSecondsPerDay = kDay / kSecond;

struct CalendarTime {
  int64_t year;
  unsigned month;
  unsigned day;
  int64_t second_of_day;
};

int64_t floor_divide(int64_t value, int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

CalendarTime calendar_time(WideTime instant, Nanos utc_offset) {
  const int64_t seconds = consumer::wrapping_add(instant.seconds, utc_offset / kSecond);
  const int64_t days = floor_divide(seconds, kSecondsPerDay);
  // The calendar repeats every 400 years, and the library's years end at 32767.
  constexpr int64_t kDaysPerCycle = 146'097;
  const int64_t cycles = floor_divide(days, kDaysPerCycle);
  const std::chrono::year_month_day date(
      std::chrono::sys_days(std::chrono::days(days - cycles * kDaysPerCycle)));
  return {static_cast<int>(date.year()) + 400 * cycles, static_cast<unsigned>(date.month()),
          static_cast<unsigned>(date.day()), (seconds % kSecondsPerDay + kSecondsPerDay) % kSecondsPerDay};
}

void append_padded(std::string& out, uint64_t value, size_t width) {
  char digits[20];
  const auto length = static_cast<size_t>(std::to_chars(digits, std::end(digits), value).ptr - digits);
  if (length < width) out.append(width - length, '0');
  out.append(digits, length);
}

void append_date(std::string& out, const CalendarTime& time) {
  if (time.year < 0 || time.year > 9999) out += time.year < 0 ? '-' : '+';
  append_padded(out, std::abs(time.year), 4);
  append_padded(out += '-', time.month, 2);
  append_padded(out += '-', time.day, 2);
}

void append_clock(std::string& out, int64_t seconds, bool with_seconds) {
  append_padded(out, seconds / 3600, 2);
  append_padded(out += ':', seconds / 60 % 60, 2);
  if (with_seconds) append_padded(out += ':', seconds % 60, 2);
}

struct Magnitude {
  bool is_negative;
  uint64_t seconds;
  uint64_t nanos;
};

Magnitude magnitude_of(WideTime time) {
  const auto seconds = static_cast<uint64_t>(time.seconds);
  const auto nanos = static_cast<uint64_t>(time.nanos);
  if (time.seconds >= 0) return {false, seconds, nanos};
  return nanos == 0 ? Magnitude{true, 0 - seconds, 0} : Magnitude{true, ~seconds, kSecond - nanos};
}

// The value is 0.DIGITS times ten to the power of `point`.
struct Decimal {
  std::string digits;
  int point = 0;
};

Decimal shortest_decimal(double magnitude, bool is_float) {
  const std::string text =
      is_float ? fmt::format("{}", static_cast<float>(magnitude)) : fmt::format("{}", magnitude);
  const size_t exponent = std::min(text.find('e'), text.size());
  Decimal decimal{text.substr(0, exponent), static_cast<int>(std::min(text.find('.'), exponent))};
  if (exponent < text.size()) decimal.point += std::atoi(&text[exponent + 1]);
  std::erase(decimal.digits, '.');
  const size_t zeros = std::min(decimal.digits.find_first_not_of('0'), decimal.digits.size() - 1);
  decimal.digits.erase(0, zeros);
  decimal.point -= static_cast<int>(zeros);
  decimal.digits.resize(std::max<size_t>(decimal.digits.find_last_not_of('0') + 1, 1));
  return decimal;
}

// With at least one digit before the point, and `fraction` after it.
std::string positional(Decimal decimal, size_t fraction) {
  if (decimal.point < 1) decimal.digits.insert(0, 1 - decimal.point, '0');
  const auto whole = static_cast<size_t>(std::max(decimal.point, 1));
  decimal.digits.resize(std::max(decimal.digits.size(), whole + fraction), '0');
  return decimal.digits.insert(whole, 1, '.');
}

}  // namespace

void append_iso_instant(std::string& out, WideTime instant, Nanos utc_offset) {
  if (instant == WideTime::lowest()) {
    out += "-999999999-01-01T00:00+18:00";
    return;
  }
  const CalendarTime time = calendar_time(instant, utc_offset);
  append_date(out, time);
  append_clock(out += 'T', time.second_of_day, time.second_of_day % 60 != 0 || instant.nanos != 0);
  if (instant.nanos != 0) {
    append_padded(out += '.', instant.nanos, 9);
    while (out.ends_with("000")) out.resize(out.size() - 3);
  }
  out += utc_offset == 0 ? 'Z' : utc_offset < 0 ? '-' : '+';
  if (utc_offset != 0) append_clock(out, std::abs(utc_offset) / kSecond, utc_offset % kMinute != 0);
}

void append_iso_duration(std::string& out, WideTime duration) {
  const auto [is_negative, seconds, nanos] = magnitude_of(duration);
  const auto append_count = [&, sign = is_negative ? "-" : ""](uint64_t count) -> std::string& {
    append_padded(out += sign, count, 1);
    return out;
  };
  out += "PT";
  if (seconds >= 3600) append_count(seconds / 3600) += 'H';
  if (seconds / 60 % 60 != 0) append_count(seconds / 60 % 60) += 'M';
  if (seconds % 60 == 0 && nanos == 0 && seconds != 0) return;
  append_count(seconds % 60);
  if (nanos != 0) {
    append_padded(out += '.', nanos, 9);
    out.resize(out.find_last_not_of('0') + 1);
  }
  out += 'S';
}

std::string time_of_day(WideTime instant, Nanos utc_offset, int digits) {
  std::string text;
  append_clock(text, calendar_time(instant, utc_offset).second_of_day, true);
  if (digits == 0) return text;
  append_padded(text += '.', instant.nanos, 9);
  text.resize(text.size() - 9 + digits);
  return text;
}

std::string date_of(WideTime instant, Nanos utc_offset) {
  std::string text;
  append_date(text, calendar_time(instant, utc_offset));
  return text;
}

std::string rounded_timespan(WideTime duration) {
  auto [is_negative, seconds, nanos] = magnitude_of(duration);
  const char* sign = is_negative ? "-" : "";
  if (seconds < 60) {
    // To three digits.
    uint64_t count = seconds * kSecond + nanos;
    if (count == 0) return "0 s";
    uint64_t scale = 1;
    int dropped = 0;
    for (; (count + scale / 2) / scale >= 1000; scale *= 10) dropped++;
    count = (count + scale / 2) / scale * scale;
    const auto value = static_cast<double>(count);
    if (count < kSecond) return fmt::format("{}{:.{}f} ms", sign, value / kMillisecond, 6 - dropped);
    if (count < kMinute) return fmt::format("{}{:.{}f} s", sign, value / kSecond, 9 - dropped);
  }
  const uint64_t whole = seconds + (nanos >= kSecond / 2 ? 1 : 0);
  if (whole < 3600) return fmt::format("{}{} m {} s", sign, whole / 60, whole % 60);
  const uint64_t minutes = (seconds + 30) / 60;
  if (minutes < 1440) return fmt::format("{}{} h {} m", sign, minutes / 60, minutes % 60);
  const uint64_t hours = (seconds + 1800) / 3600;
  return fmt::format("{}{} d {} h", sign, hours / 24, hours % 24);
}

std::string exact_timespan(WideTime duration) {
  const auto [is_negative, seconds, nanos] = magnitude_of(duration);
  return fmt::format("{}{}.{:09} s", is_negative ? "-" : "", seconds, nanos);
}

void append_real(std::string& out, double value, bool is_float) {
  if (std::signbit(value) && !std::isnan(value)) out += '-';
  if (!std::isfinite(value)) {
    out += std::isnan(value) ? "NaN" : "Infinity";
    return;
  }
  const Decimal decimal = shortest_decimal(std::abs(value), is_float);
  if (decimal.point >= -2 && decimal.point <= 7) {
    out += positional(decimal, 1);
  } else {
    out += positional({decimal.digits, 1}, 1) + 'E' + std::to_string(decimal.point - 1);
  }
}

std::string fixed_point(double value, int digits) {
  std::string text;
  if (!std::isfinite(value)) {
    append_real(text, value, false);
    return text;
  }
  text = positional(shortest_decimal(std::abs(value), false), digits + 1);
  const size_t end = text.find('.') + 1 + digits;
  bool carries = text[end] >= '5';
  text.resize(end);
  for (size_t at = end; carries && at-- > 0;) {
    if (text[at] == '.') continue;
    carries = text[at] == '9';
    text[at] = carries ? '0' : static_cast<char>(text[at] + 1);
  }
  return (std::signbit(value) ? "-" : "") + std::string(carries ? "1" : "") + text;
}

std::string data_amount(int64_t amount, Unit unit, bool is_exact) {
  const bool is_bits = unit == Unit::kBits || unit == Unit::kBitsPerSecond;
  const bool is_rate = unit == Unit::kBytesPerSecond || unit == Unit::kBitsPerSecond;
  const bool is_singular =
      (amount >= -1 && amount <= 1 && (is_exact || amount != 0)) || (is_rate && !is_exact);
  const std::string_view symbol = is_bits ? (is_rate ? "bps" : "bit") : (is_rate ? "B/s" : "B");
  const std::string word =
      is_bits && is_rate && !is_exact
          ? std::string(symbol)
          : fmt::format("{}{}{}", is_bits ? "bit" : "byte", is_singular ? "" : "s", is_rate ? "/s" : "");
  if (is_exact || (amount > -1024 && amount < 1024)) return fmt::format("{} {}", amount, word);
  double scaled = static_cast<double>(amount) / 1024;
  const char* prefix = "kMGTPE";
  for (; std::abs(scaled) >= 1024; scaled /= 1024) prefix++;
  return fmt::format("{} {}{}", fixed_point(scaled, 1), *prefix, symbol);
}

}  // namespace nfr::analysis
