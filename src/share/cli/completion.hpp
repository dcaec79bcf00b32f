#pragma once

#include <span>
#include <string>

#include "cli/command.hpp"

namespace nfr::cli {

// What the shells' scripts ask: `words` follow "nfr", and the last is being typed. The answer has a line for
// each candidate, with a tab and its description. Or it is one of :files, :directories and :processes, or
// `:program N` if another program's command line begins at the Nth word.
std::string complete(const std::vector<CommandEntry>& commands, std::span<const std::string> words);

}  // namespace nfr::cli
