#pragma once

// What the commands that write a page share.

#include <string>
#include <vector>

#include "utilities/result.hpp"

namespace nfr::cli {

// `given`, or else the first input's name with `ending` in place of its own, in the working directory. Fails
// if that is one of the inputs.
Result<std::string> page_path(const std::string& given, const std::vector<std::string>& inputs,
                              std::string_view ending);

// What a page calls its inputs.
std::string name_of_inputs(const std::vector<std::string>& inputs);

// Says where it went, and returns the exit status.
int write_page(const std::string& path, std::string_view content);

}  // namespace nfr::cli
