#pragma once

// Windows hands a program one line, which the C runtime splits into arguments.

#include <span>
#include <string>
#include <vector>

namespace nfr::os {

std::wstring join_command_line(std::span<const std::string> arguments);
std::vector<std::string> split_command_line(const std::wstring& line);

}  // namespace nfr::os
