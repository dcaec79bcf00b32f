#pragma once

#include <span>
#include <string>

namespace nfr::cli {

// For a command that has failed: what its words probably meant, if they look like a common slip. Else empty.
std::string hint_for(const std::string& command, std::span<const std::string> words);

}  // namespace nfr::cli
