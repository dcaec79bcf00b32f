#include "cli/command.hpp"

#include <cstdio>

#include "utilities/text.hpp"

namespace nfr::cli {

void note(const std::string& message) {
  std::string text;
  for (const std::string_view line : split(message, "\n")) {
    text += text.empty() ? "nfr: " : "     ";
    text += printable(line);
    text += '\n';
  }
  // One write, so that a recorded program's output cannot land in the middle.
  std::fwrite(text.data(), 1, text.size(), stderr);
}

int fail(const std::string& message) {
  note(message);
  return kFailed;
}

int wrong_usage(const std::string& message) {
  note(message);
  return kWrongUsage;
}

}  // namespace nfr::cli
