#include "cli/recorder_commands.hpp"

#include "utilities/text.hpp"

namespace nfr::cli {

std::vector<CommandEntry> recorder_commands() { return {}; }

std::string own_metadata_record() { return ""; }

std::string recorder_examples() {
  return "This nfr was built without the feature jfr. It only reads recordings.\n";
}

std::string recorder_help(const std::string&) { return ""; }

std::vector<std::string_view> recorder_option_values(std::string_view) { return {}; }

std::optional<int> run_recorder_flags(std::span<const std::string> words) {
  if (!words[0].starts_with("-XX:")) return std::nullopt;
  return wrong_usage("unrecognised option '" + printable(words[0]) + "'.\n" + recorder_examples());
}

}  // namespace nfr::cli
