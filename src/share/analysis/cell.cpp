#include "analysis/cell.hpp"

#include <fmt/format.h>

#include <tuple>

#include "analysis/quantities.hpp"
#include "analysis/well_known.hpp"
#include "utilities/calendar.hpp"
#include "utilities/text.hpp"
#include "utilities/unicode.hpp"
#include "utilities/units.hpp"

namespace nfr::analysis {
namespace {

using consumer::Datum;
using consumer::Unit;

// In nfr's recordings, an interpreter's own functions give way to the one that they run.
Datum top_frame(const Datum& stack) {
  Datum first;
  Datum::Cursor frames = stack["frames"].parts();
  if (!frames.next(first) || first["method"]["hidden"].integer() == 0) return first;
  for (Datum frame; frames.next(frame);) {
    if (frame["method"]["hidden"].integer() != 0) continue;
    const std::string language = frame["method"]["type"]["classLoader"]["name"].text(kMaxShownName);
    return language == "python" || language == "ruby" ? frame : first;
  }
  return first;
}

Cell cell_of_struct(const Datum& datum) {
  Datum method = datum;
  switch (well_known(datum.type())) {
    case WellKnown::kThread: return Cell::of_text(thread_name(datum));
    case WellKnown::kClass: return Cell::of_text(class_name(datum));
    case WellKnown::kOldObject: return Cell::of_text(class_name(datum["type"]));
    case WellKnown::kStack:
      if (!(method = top_frame(datum))) return {};
      [[fallthrough]];
    case WellKnown::kFrame: method = method["method"]; [[fallthrough]];
    case WellKnown::kMethod: return method ? Cell::of_text(method_signature(method)) : Cell();
    default: break;
  }
  if (const Datum name = datum["name"]; name.kind() == Datum::Kind::kString) return Cell::of(name);
  return datum["type"]["name"] ? Cell::of_text(class_name(datum["type"])) : Cell();
}

Cell cell_of_integer(const Datum& datum) {
  const Unit unit = datum.unit();
  if (is_instant(unit) || is_timespan(unit)) {
    if (datum.time() == WideTime::lowest()) return {};
    return {is_instant(unit) ? Cell::Kind::kInstant : Cell::Kind::kTimespan, Unit::kNone,
            datum.time().in_nanos()};
  }
  const int64_t lowest = datum.type()->primitive == consumer::Primitive::kInt ? INT32_MIN : INT64_MIN;
  if (datum.integer() == lowest && !datum.is_unsigned()) return {};
  const std::string_view name = datum.field() != nullptr ? datum.field()->name : "";
  const bool is_id =
      name == "id" || name == "pid" || name == "port" || name.ends_with("Id") || name.ends_with("Pid");
  const bool is_huge = datum.is_unsigned() && datum.integer() < 0;
  return {is_huge ? Cell::Kind::kUnsigned
          : is_id ? Cell::Kind::kId
                  : Cell::Kind::kInteger,
          unit, datum.integer()};
}

std::string format_quantity(const Cell& cell) {
  const bool is_real = cell.kind == Cell::Kind::kReal;
  const auto bits = static_cast<uint64_t>(cell.integer);
  if (cell.unit == Unit::kShare) return fixed_point(100 * cell.number(), 2) + '%';
  if (cell.unit == Unit::kAddress) return fmt::format("0x{:08X}", bits);
  if (cell.unit >= Unit::kBytes && cell.unit <= Unit::kBitsPerSecond)
    return data_amount(is_real ? consumer::to_integer(cell.real) : cell.integer, cell.unit);
  const bool is_negative = cell.integer < 0 && cell.kind != Cell::Kind::kUnsigned;
  const std::string text = is_real       ? fmt::format("{:.6g}", cell.real)
                           : is_negative ? '-' + format_count(0 - bits)
                                         : format_count(bits);
  return cell.unit == Unit::kHertz ? text + " Hz" : text;
}

}  // namespace

Cell Cell::of(const Datum& datum) {
  switch (datum.kind()) {
    case Datum::Kind::kNull: return {};
    case Datum::Kind::kArray: return of_text(count_of(datum.size(), "item"));
    case Datum::Kind::kStruct: return cell_of_struct(datum);
    case Datum::Kind::kString: return of_text(datum.text(kMaxShownName));
    case Datum::Kind::kBoolean: return {.kind = Kind::kBoolean, .integer = datum.integer() != 0 ? 1 : 0};
    case Datum::Kind::kInteger: return cell_of_integer(datum);
    case Datum::Kind::kChar: {
      Cell cell = of_text("");
      append_utf8(cell.text, static_cast<uint32_t>(datum.integer()));
      return cell;
    }
    default: return std::isfinite(datum.real()) ? Cell{Kind::kReal, datum.unit(), 0, datum.real()} : Cell();
  }
}

bool Cell::operator<(const Cell& other) const {
  return std::tie(kind, integer, real, text) < std::tie(other.kind, other.integer, other.real, other.text);
}

std::string Cell::format() const {
  switch (kind) {
    case Kind::kNone: return "N/A";
    case Kind::kBoolean: return integer != 0 ? "true" : "false";
    case Kind::kId: return std::to_string(integer);
    case Kind::kInstant: return time_of_day(WideTime::of(integer), utc_offset_at(integer), 0);
    case Kind::kTimespan:
      return integer == INT64_MAX ? "Indefinite" : rounded_timespan(WideTime::of(integer));
    case Kind::kText: {
      std::string line = text;
      std::ranges::replace_if(
          line, [](char letter) { return letter == '\n' || letter == '\t'; }, ' ');
      return printable(line);
    }
    default: return format_quantity(*this);
  }
}

}  // namespace nfr::analysis
