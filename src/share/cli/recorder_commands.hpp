#pragma once

// What the feature jfr adds to the command line.

#include <optional>
#include <span>

#include "cli/command.hpp"

namespace nfr::cli {

std::vector<CommandEntry> recorder_commands();
// Describes the types that nfr records, or is empty.
std::string own_metadata_record();
// For the end of the overview.
std::string recorder_examples();
// Of a JFR.* command or a -XX flag, or with "JFR." the list of those commands. Empty for anything else.
std::string recorder_help(const std::string& topic);
// Of an option of those that takes one of a few words. Empty for any other.
std::vector<std::string_view> recorder_option_values(std::string_view key);
// The exit status, if the words start with one of the recorder's flags.
std::optional<int> run_recorder_flags(std::span<const std::string> words);

}  // namespace nfr::cli
