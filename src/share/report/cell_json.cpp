#include "report/cell_json.hpp"

#include "analysis/quantities.hpp"
#include "report/json.hpp"

namespace nfr::report {

std::string json_of(const analysis::Cell& cell) {
  using enum analysis::Cell::Kind;
  std::string out;
  Json json(out);
  switch (cell.kind) {
    case kNone: json.raw("null"); break;
    case kText: json.value(cell.text); break;
    case kBoolean: json.value(cell.integer != 0); break;
    case kReal: json.value(cell.real); break;
    case kUnsigned: json.value(static_cast<uint64_t>(cell.integer)); break;
    case kInstant:
      analysis::append_iso_instant(out += '"', consumer::WideTime::of(cell.integer), 0);
      out += '"';
      break;
    default: cell.kind == kTimespan&& cell.integer == INT64_MAX ? json.raw("null") : json.value(cell.integer);
  }
  return out;
}

}  // namespace nfr::report
