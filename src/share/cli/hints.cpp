#include "cli/hints.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "cli/recorder_commands.hpp"
#include "report/view/view.hpp"
#include "utilities/text.hpp"

namespace nfr::cli {
namespace {

bool is_existing_path(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

std::string hint_for_unknown(const std::string& word) {
  const auto views = report::view_names();
  if (std::ranges::find(views, word) != views.end())
    return fmt::format("It is a view: nfr view {} FILE", word);
  if (word.ends_with(".jfr")) return "To see its hottest functions: nfr view hot-methods " + word;
  if (recorder_commands().empty()) return "";
  if (word.starts_with("JFR.") || word.starts_with("jfr."))
    return "It goes to a process: nfr cmd PID JFR." + word.substr(4);
  return word.find('/') != std::string::npos ? "To record that program: nfr record -- " + word : "";
}

bool is_name(const std::string& word) {
  return !word.empty() && std::isalpha(static_cast<unsigned char>(word[0]));
}

std::string hint_for_values(const std::string& command, std::span<const std::string> words) {
  for (size_t at = 0; at + 1 < words.size() && words[at] != "--"; at++) {
    const std::string& option = words[at];
    const std::string& value = words[at + 1];
    if ((option == "-p" || option == "--pid") && is_name(value))
      return fmt::format("To pick by name: nfr {} --name {}", command, value);
    const bool is_hook =
        option == "--alloc" || option == "--locks" || option == "--io" || option == "--sockets";
    if (is_hook && !value.empty() && std::isdigit(static_cast<unsigned char>(value[0])))
      return fmt::format("That option takes its value after a '=': {}={}", option, value);
  }
  return "";
}

}  // namespace

std::string hint_for(const std::string& command, std::span<const std::string> words) {
  if (!words.empty() && words[0].starts_with("-XX:") && command != "daemon" && !recorder_commands().empty())
    return fmt::format("The flag comes first, without a command: nfr {} PROGRAM", words[0]);
  if (std::string hint = hint_for_unknown(command); !hint.empty() || words.empty()) return hint;
  const std::string& first = words.front();
  const std::string& last = words.back();
  if (command == "view" && first.ends_with(".jfr"))
    return "The view comes first: nfr view hot-methods " + first;
  if (command == "annotate" && words.size() == 2 && !is_existing_path(first) && is_existing_path(last))
    return fmt::format("The file comes first: nfr annotate {} {}", last, first);
  const bool names_page = (last.ends_with(".html") || last.ends_with(".svg")) && !is_existing_path(last);
  if ((command == "report" || command == "flame") && words.size() == 2 && names_page &&
      is_existing_path(first))
    return fmt::format("To write that file: nfr {} -o {} {}", command, last, first);
  if (command == "record" && words.size() == 1 && parse_number<int32_t>(first))
    return "To attach to that process: nfr record -p " + first;
  if ((command == "doctor" || command == "wait-warm") && first == "-p" && words.size() > 1)
    return fmt::format("The id stands alone: nfr {} {}", command, words[1]);
  if (command == "top" && words.size() == 1 && is_name(first))
    return "To pick by name: nfr top --name " + first;
  if (command == "record" || command == "top") return hint_for_values(command, words);
  return "";
}

}  // namespace nfr::cli
