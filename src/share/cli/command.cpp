#include "cli/command.hpp"

#include <cstdio>

#include "runtime/shortage.hpp"
#include "utilities/text.hpp"

namespace nfr::cli {
namespace {

// It must work without memory.
void note_shortages() {
  os::tell_new_shortages([](std::string_view limit) {
    std::fprintf(stderr, "nfr: nfr is short of %.*s.\n", static_cast<int>(limit.size()), limit.data());
  });
}

}  // namespace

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
  note_shortages();
  return kFailed;
}

int fail_for_memory() {
  os::renew_shortage(os::Shortage::kMemory);
  std::fputs("nfr: out of memory\n", stderr);
  note_shortages();
  return kFailed;
}

int wrong_usage(const std::string& message) {
  note(message);
  return kWrongUsage;
}

}  // namespace nfr::cli
