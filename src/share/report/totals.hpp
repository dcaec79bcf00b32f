#pragma once

// Words for what a profile holds, and for what it lacks.

#include "analysis/profile.hpp"
#include "report/json.hpp"

namespace nfr::report {

// "samples", "bytes" or "nanoseconds".
std::string_view unit_of(const analysis::Profile& profile);
// A count of which `resolution` make one.
std::string format_fraction(uint64_t count, uint64_t resolution);
// A number of samples or of bytes, or a time.
std::string format_amount(const analysis::Profile& profile, uint64_t count);
// "100 samples of 10 ms, 1.00 s of CPU time"
std::string describe_total(const analysis::Profile& profile);
// The same, and on a second line the time that it covers.
std::string describe_extent(const analysis::Profile& profile);
// For a profile without samples.
std::string why_empty(const analysis::Profile& profile);
// The totals, the time and the losses, as members of an object.
void write_totals(const analysis::Profile& profile, Json& json);

// "12.5%". A share that is neither nothing nor all never shows as either.
std::string format_share(double part, double whole);

// A line for each program.
std::string describe_unseen(const analysis::HeapProblems& problems);
// A line for each kind of loss that the profile has.
std::string describe_losses(const analysis::Profile& profile);
// A line that says how to name them, if a tenth of the samples are in code without names.
std::string describe_unnamed(const analysis::Profile& profile);
// Whether samples or events were lost, or another loss reaches 1%.
bool has_notable_losses(const analysis::Profile& profile);

}  // namespace nfr::report
