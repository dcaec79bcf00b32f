#pragma once

#include <span>
#include <string>

#include "cli/command.hpp"
#include "utilities/result.hpp"

namespace nfr::cli {

struct ParsedArguments {
  // Not empty if the user asked for help, in which case the command must not run.
  std::string help;
};

// Fills the targets that `command` declares from `words`, which follow the command's name.
Result<ParsedArguments> parse_arguments(Command& command, const std::string& name,
                                        const std::string& description, std::span<const std::string> words);

}  // namespace nfr::cli
