#pragma once

#include "analysis/cell.hpp"

namespace nfr::report {

std::string json_of(const analysis::Cell& cell);

}  // namespace nfr::report
