#pragma once

// What comes before nfr reads its command line.

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace nfr::os {

// The words after the program's name, given main's parameters. UTF-8 where the system has an encoding.
std::vector<std::string> own_arguments(int count, char** values);

// A port may run nfr a second time, to help it. If the words say so, this does that work and gives its
// status.
std::optional<int> run_as_helper(std::span<const std::string> words);

}  // namespace nfr::os
