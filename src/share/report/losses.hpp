#pragma once

#include "report/profile.hpp"

namespace nfr::report {

std::string why_empty(const Profile& profile);

// "12.5%". A share that is neither nothing nor all never shows as either.
std::string format_share(double part, double whole);

// A line for each kind of loss that the profile has.
std::string describe_losses(const Profile& profile);
// Whether samples or events were lost, or another loss reaches 1%.
bool has_notable_losses(const Profile& profile);

}  // namespace nfr::report
