#pragma once

#include <functional>

#include "report/profile.hpp"

namespace nfr::report {

// Takes the next piece of a result. False ends the writing.
using TextSink = std::function<bool(std::string_view)>;

// Writes `root;...;leaf COUNT` for each distinct stack, in the order of the lines' bytes.
void write_collapsed(const Profile& profile, const TextSink& sink);

}  // namespace nfr::report
