#pragma once

#include "analysis/coverage.hpp"
#include "report/json.hpp"

namespace nfr::report {

// "2026-03-17 21:30:05 to 21:30:15 UTC", in local time.
std::string describe_stretch(Nanos from, Nanos to);
// The same with its length. Empty if it is not known.
std::string describe_coverage(const analysis::Coverage& coverage);
// A sentence that gives the recording's range, if the filter's times lie outside it.
std::string describe_miss(const analysis::Coverage& coverage);
// `begin` and `end`, as members of an object.
void write_coverage(const analysis::Coverage& coverage, Json& json);

}  // namespace nfr::report
