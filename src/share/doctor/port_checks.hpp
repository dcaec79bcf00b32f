#pragma once

#include <string_view>
#include <vector>

#include "utilities/result.hpp"

namespace nfr::doctor {

struct PortCheck {
  // As make/platforms.toml and the conformance suite name it.
  std::string_view capability;
  // What was found; or what is wrong, or that the port lacks it.
  Result<std::string> outcome;
};

// Tries each part of the port that can be tried within this process, and judges what it answers.
std::vector<PortCheck> check_port();

}  // namespace nfr::doctor
