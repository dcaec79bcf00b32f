#pragma once

#include <string>
#include <vector>

#include "jfr/consumer/source.hpp"

namespace nfr::cli {

// Puts the chunk files of each directory in its place, oldest first. The directory may also be the one that
// holds just one repository. The error is a whole message.
Result<std::vector<std::string>> list_inputs(const std::vector<std::string>& paths);

// "-" is standard input.
Result<std::unique_ptr<consumer::Source>> open_input(const std::string& name);
std::string name_of_input(const std::string& name);

// Without .jfr or .jfr.gz.
std::string stem_of(std::string_view name);

// 0 for what is no regular file.
uint64_t size_of_input(const std::string& name);

}  // namespace nfr::cli
