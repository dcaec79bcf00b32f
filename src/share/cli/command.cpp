#include "cli/command.hpp"

#include <cstdio>

#include "runtime/shortage.hpp"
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
  for (const std::string& limit : os::take_new_shortages()) note("nfr is short of " + limit + ".");
  return kFailed;
}

int fail_for_memory() {
  os::note_shortage(os::Shortage::kMemory);
  try {
    return fail("out of memory");
  } catch (const std::bad_alloc&) {
    std::fputs("nfr: out of memory\n", stderr);
    return kFailed;
  }
}

int wrong_usage(const std::string& message) {
  note(message);
  return kWrongUsage;
}

}  // namespace nfr::cli
