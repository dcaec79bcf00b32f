#pragma once

// How a recording's data leaves the machine. These hold the names of files with secrets, but never a secret.

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "utilities/time.hpp"

namespace nfr::jfr {

struct PushOptions {
  enum class Format : uint8_t { kPyroscope, kOtlp };

  // OTLP may take it from the environment.
  std::string url;
  Format format = Format::kPyroscope;
  Nanos interval = 15 * kSecond;
  // 0 for the default.
  Nanos timeout = 0;
  std::string tenant;
  std::string credentials_file;
  std::string authorities_file;
  std::string certificate_file;
  std::string key_file;
  // Empty for the format's default.
  std::optional<bool> keeps_threads_apart;
  std::map<std::string, std::string> labels;

  bool is_on() const { return !url.empty() || format == Format::kOtlp; }
};

struct ListenOptions {
  // In digits. Empty if the recording does not listen.
  std::string address;
  uint16_t port = 0;
  std::string token_file;

  bool is_on() const { return !address.empty(); }
};

inline constexpr const char* kPushCredentialsVariable = "NFR_PUSH_AUTH";
inline constexpr const char* kListenTokenVariable = "NFR_LISTEN_TOKEN";

// Whether a recording must leave out the value of this variable of the environment.
inline bool may_hold_secret(std::string_view name, std::string_view value) {
  const bool has_password = value.find_first_of("@?") != std::string_view::npos;
  return name == kPushCredentialsVariable || name == kListenTokenVariable ||
         (name.starts_with("OTEL_") &&
          (name.ends_with("HEADERS") || (name.ends_with("ENDPOINT") && has_password)));
}

}  // namespace nfr::jfr
