#include "utilities/log.hpp"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "utilities/calendar.hpp"
#include "utilities/text.hpp"

namespace nfr {
namespace {

bool g_is_logging = false;
// Empty for standard error. The file is opened for each line, so that no launched program inherits it.
char g_log_path[4096] = {};

bool append_to_log(std::string_view text) {
  std::FILE* stream = g_log_path[0] == '\0' ? stderr : std::fopen(g_log_path, "a");
  if (stream == nullptr) return false;
  std::fwrite(text.data(), 1, text.size(), stream);
  return stream == stderr || std::fclose(stream) == 0;
}

}  // namespace

Status open_log(std::string_view setting) {
  if (setting.empty()) return {};
  const size_t colon = std::min(setting.find(':'), setting.size());
  if (setting.substr(0, colon) != "debug")
    return Error{fmt::format("'{}' is neither debug nor debug:FILE", printable(setting))};
  if (colon + 1 < setting.size()) {
    // A recorder in the background leaves its directory.
    std::error_code ignored;
    std::filesystem::absolute(setting.substr(colon + 1), ignored)
        .string()
        .copy(g_log_path, sizeof g_log_path - 1);
  }
  g_is_logging = append_to_log("");
  if (g_is_logging) return {};
  return Error{fmt::format("cannot write {}: {}", printable(g_log_path), std::strerror(errno))};
}

bool is_logging() { return g_is_logging; }

void write_log(std::string_view text) {
  const Nanos now = wall_time();
  append_to_log(
      fmt::format("nfr: [{}.{:03}] {}\n", now / kSecond, now % kSecond / kMillisecond, printable(text)));
}

void report_broken_invariant(const char* condition, const char* file, int line) {
  const char* setting = std::getenv("NFR_ASSERT");
  if (setting == nullptr || std::strcmp(setting, "1") != 0)
    return log_debug("{}:{}: broken invariant: {}", base_name(file), line, condition);
  std::fprintf(stderr, "nfr: %s:%d: broken invariant: %s\n", file, line, condition);
  std::abort();
}

}  // namespace nfr
