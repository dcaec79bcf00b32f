#include "jfr/service/outlets/secret.hpp"

#include <cstdlib>
#include <filesystem>

#include "runtime/file.hpp"
#include "runtime/host/held_path.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::jfr {

Result<std::string> read_small_file(const std::string& path) {
  const Result<os::HeldPath> held = os::hold_path(path, os::PathUse::kRead);
  if (!held) return held.error();
  std::error_code error;
  if (!std::filesystem::is_regular_file(held->route, error))
    return Error{error ? error.message() : "it is not a regular file"};
  return read_whole_file(held->route, kMegabyte);
}

Result<std::string> read_secret(const std::string& file, const std::string& of_variable) {
  constexpr size_t kLongest = 16 * kKilobyte;
  const Result<std::string> text = file.empty() ? of_variable : read_small_file(file);
  if (!text) return Error{"its file cannot be read: " + text.error().message};
  std::string secret(trim(*text));
  if (secret.empty() && !file.empty()) return Error{"its file is empty"};
  if (secret.size() > kLongest || printable(secret) != secret) return Error{"it must be one line of text"};
  return secret;
}

std::string environment_variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value != nullptr ? value : "";
}

}  // namespace nfr::jfr
