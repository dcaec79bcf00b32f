#include "runtime/host/entry.hpp"

#include "windows/command_line.hpp"
#include "windows/split_recorder.hpp"
#include "windows/thread_guard.hpp"

namespace nfr::os {

// main's own are in the code page of the locale, which lacks most letters.
std::vector<std::string> own_arguments(int, char**) {
  std::vector<std::string> words = split_command_line(GetCommandLineW());
  if (!words.empty()) words.erase(words.begin());
  take_split_arguments(words);
  return words;
}

std::optional<int> run_as_helper(std::span<const std::string> words) {
  if (words.empty() || words[0] != ThreadGuard::kOption) return std::nullopt;
  return ThreadGuard::serve(words.subspan(1));
}

}  // namespace nfr::os
