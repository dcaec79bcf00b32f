#include "report/coverage_text.hpp"

#include <fmt/format.h>

#include "analysis/quantities.hpp"
#include "report/cell_json.hpp"
#include "utilities/calendar.hpp"
#include "utilities/units.hpp"

namespace nfr::report {
namespace {

std::string describe_span(Nanos from, Nanos to) {
  return format_duration(consumer::wrapping_subtract(to, from));
}

}  // namespace

std::string describe_stretch(Nanos from, Nanos to) {
  const Nanos offset = utc_offset_at(from);
  const auto date = [&](Nanos time) { return analysis::date_of(consumer::WideTime::of(time), offset) + ' '; };
  const auto clock = [&](Nanos time) {
    return analysis::time_of_day(consumer::WideTime::of(time), offset, 0);
  };
  const Nanos minutes = std::abs(offset) / kMinute;
  const std::string zone =
      offset == 0 ? "" : fmt::format("{}{:02}:{:02}", offset < 0 ? '-' : '+', minutes / 60, minutes % 60);
  return fmt::format("{}{} to {}{} UTC{}", date(from), clock(from), date(to) == date(from) ? "" : date(to),
                     clock(to), zone);
}

std::string describe_coverage(const analysis::Coverage& coverage) {
  if (!coverage.is_known() || coverage.is_missed()) return "";
  const std::string part =
      coverage.is_partial() ? fmt::format(" of {}, from {} on", describe_span(coverage.start, coverage.end),
                                          describe_span(coverage.origin, coverage.from))
                            : "";
  return fmt::format("{} ({}{})", describe_stretch(coverage.from, coverage.to),
                     format_duration(coverage.length()), part);
}

std::string describe_miss(const analysis::Coverage& coverage) {
  if (!coverage.is_missed()) return "";
  return fmt::format("That time is outside the recording, which covers {} ({}).",
                     describe_stretch(coverage.start, coverage.end),
                     describe_span(coverage.start, coverage.end));
}

void write_coverage(const analysis::Coverage& coverage, Json& json) {
  using Kind = analysis::Cell::Kind;
  const Kind kind = coverage.is_known() && !coverage.is_missed() ? Kind::kInstant : Kind::kNone;
  json.key("begin").raw(json_of({.kind = kind, .integer = coverage.from}));
  json.key("end").raw(json_of({.kind = kind, .integer = coverage.to}));
}

}  // namespace nfr::report
