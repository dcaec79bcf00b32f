#include "windows/command_line.hpp"

#include <memory>

#include "windows/system.hpp"

namespace nfr::os {
namespace {

// Backslashes stand for themselves, except before a quotation mark.
std::string quote_argument(std::string_view argument) {
  std::string quoted = "\"";
  size_t backslashes = 0;
  for (const char letter : argument) {
    if (letter == '"') quoted.append(backslashes + 1, '\\');
    backslashes = letter == '\\' ? backslashes + 1 : 0;
    quoted += letter;
  }
  return quoted.append(backslashes, '\\') + '"';
}

}  // namespace

std::wstring join_command_line(std::span<const std::string> arguments) {
  std::string line;
  for (const std::string& argument : arguments) {
    const bool is_plain = !argument.empty() && argument.find_first_of(" \t\n\v\"") == std::string::npos;
    line += (line.empty() ? "" : " ") + (is_plain ? argument : quote_argument(argument));
  }
  return to_wide(line);
}

std::vector<std::string> split_command_line(const std::wstring& line) {
  // For an empty line the system would answer with this program's own path.
  if (line.c_str()[0] == L'\0') return {};
  int count = 0;
  const std::unique_ptr<wchar_t*, LocalDeleter> words(CommandLineToArgvW(line.c_str(), &count));
  std::vector<std::string> arguments;
  for (int i = 0; words != nullptr && i < count; i++) arguments.push_back(to_utf8(words.get()[i]));
  return arguments;
}

}  // namespace nfr::os
