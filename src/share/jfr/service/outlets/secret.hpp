#pragma once

#include <string>

#include "utilities/result.hpp"

namespace nfr::jfr {

// For a file that the user has named. Fails for anything but a small regular file, since a pipe could block.
Result<std::string> read_small_file(const std::string& path);

// The one line in the file, or without a file the variable's value. Empty if there is neither. An error never
// holds the secret, nor the file's name, which may be a secret that was given in its place.
Result<std::string> read_secret(const std::string& file, const std::string& of_variable);

// Empty if it is not set.
std::string environment_variable(const std::string& name);

}  // namespace nfr::jfr
