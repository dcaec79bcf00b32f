#include "jfr/service/outlets/with_push/push_target.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "jfr/dcmd/outlet_syntax.hpp"
#include "utilities/text.hpp"

namespace nfr::jfr {
namespace {

constexpr std::string_view kWordLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";

// OpenTelemetry's KEY=VALUE,KEY=VALUE, with %XX in the values. The error repeats none of it.
Result<std::map<std::string, std::string>> parse_pairs(std::string_view text) {
  std::map<std::string, std::string> pairs;
  for (const std::string_view pair : split(text, ",")) {
    const size_t equals = pair.find('=');
    if (equals == std::string_view::npos || trim(pair.substr(0, equals)).empty())
      return Error{"it is not like KEY=VALUE,KEY=VALUE"};
    const std::string_view encoded = trim(pair.substr(equals + 1));
    std::string value;
    for (size_t at = 0; at < encoded.size(); at++) {
      const std::string decoded = encoded[at] == '%' ? from_hex(encoded.substr(at + 1, 2)) : "";
      value += decoded.empty() ? encoded[at] : decoded[0];
      at += 2 * decoded.size();
    }
    pairs[std::string(trim(pair.substr(0, equals)))] = value;
  }
  return pairs;
}

Status add_header(PushTarget& target, const std::string& name, const std::string& value) {
  if (name.find_first_not_of(std::string(kWordLetters) + "-.") != std::string::npos ||
      printable(value) != value)
    return Error{"a header has a character that it may not have"};
  target.headers.push_back(name + ": " + value);
  return {};
}

std::string with_path(std::string url, std::string_view path) {
  while (url.ends_with('/')) url.pop_back();
  return url.ends_with(path) ? url : url + std::string(path);
}

// The variables of OpenTelemetry's exporters. One for profiles goes before the one for all signals.
class ExporterVariables {
 public:
  explicit ExporterVariables(const PushTarget::Environment& environment) : environment_(environment) {}

  Status apply_to(PushTarget& target) {
    PushOptions& options = target.options;
    if (Status found = find_url(options); !found) return found;
    if (const std::string headers = get("HEADERS"); !headers.empty()) {
      const auto pairs = parse_pairs(headers);
      if (!pairs) return refuse(pairs.error().message);
      for (const auto& [name, value] : *pairs) {
        if (const Status added = add_header(target, name, value); !added)
          return refuse(added.error().message);
        target.secrets.push_back(value);
      }
    }
    if (const std::string text = get("TIMEOUT"); !text.empty() && options.timeout == 0) {
      options.timeout = parse_number<int32_t>(text).value_or(0) * kMillisecond;
      if (options.timeout <= 0) return refuse("it is not a number of milliseconds");
    }
    const std::string compression = get("COMPRESSION");
    if (!compression.empty() && compression != "gzip" && compression != "none")
      return refuse("it is neither gzip nor none");
    target.compresses_body = compression != "none";
    for (const auto& [name, file] : {std::pair("CERTIFICATE", &options.authorities_file),
                                     std::pair("CLIENT_CERTIFICATE", &options.certificate_file),
                                     std::pair("CLIENT_KEY", &options.key_file)}) {
      std::error_code ignored;
      if (const std::string path = get(name); file->empty() && !path.empty())
        *file = std::filesystem::absolute(path, ignored).string();
    }
    return {};
  }

 private:
  std::string get(const char* setting) {
    last_ = std::string("OTEL_EXPORTER_OTLP_PROFILES_") + setting;
    if (environment_(last_).empty()) last_ = std::string("OTEL_EXPORTER_OTLP_") + setting;
    return environment_(last_);
  }

  Error refuse(std::string_view why) const { return {fmt::format("{}: {}", last_, why)}; }

  Status find_url(PushOptions& options) {
    constexpr std::string_view kPath = "/v1development/profiles";
    if (!options.url.empty()) {
      options.url = with_path(options.url, kPath);
      return {};
    }
    // The endpoint is then one for gRPC.
    if (get("PROTOCOL") == "grpc")
      return refuse(
          "nfr sends http/protobuf, not grpc. Name the server's HTTP port, commonly 4318, with push=URL");
    const std::string url = get("ENDPOINT");
    if (url.empty()) return Error{"push-format=otlp needs push=URL, or the variable " + last_};
    if (const Status usable = dcmd::check_push_url(url); !usable) return refuse(usable.error().message);
    options.url = last_.find("PROFILES") != std::string::npos ? url : with_path(url, kPath);
    return {};
  }

  const PushTarget::Environment& environment_;
  // The name of the one that was last asked for.
  std::string last_;
};

// Pyroscope takes 30 labels in a series, and nfr has up to 11 of its own.
Status check_for_pyroscope(const std::map<std::string, std::string>& labels) {
  constexpr size_t kMaxLabels = 19;
  if (labels.size() > kMaxLabels)
    return Error{fmt::format("there are {} labels, and a series has room for {}", labels.size(), kMaxLabels)};
  for (const auto& [key, value] : labels) {
    if (key.starts_with("__") || (key[0] >= '0' && key[0] <= '9') ||
        key.find_first_not_of(kWordLetters) != std::string::npos)
      return Error{fmt::format(
          "the label '{}' may have only letters, digits and _, and start with neither a digit nor __",
          printable(key))};
  }
  return {};
}

// An option goes before a variable.
Status set_labels(PushTarget& target, const PushTarget::Environment& environment) {
  auto labels = parse_pairs(environment("OTEL_RESOURCE_ATTRIBUTES"));
  if (!labels) return Error{"OTEL_RESOURCE_ATTRIBUTES: " + labels.error().message};
  if (const std::string service = environment("OTEL_SERVICE_NAME"); !service.empty())
    (*labels)["service.name"] = service;
  for (const std::map<std::string, std::string>* given : {&*labels, &target.options.labels}) {
    for (const auto& [written, value] : *given) {
      std::string key = written;
      if (report::text_for_server(key) != key || report::text_for_server(value) != value)
        return Error{fmt::format("the label '{}' must be text of at most {} bytes", printable(key),
                                 report::Window::kMaxText)};
      if (!target.is_otlp())
        std::ranges::replace_if(
            key, [](char letter) { return letter == '.' || letter == '-' || letter == '/'; }, '_');
      (key == "service.name" || key == "service_name" ? target.sender.service : target.sender.labels[key]) =
          value;
    }
  }
  return target.is_otlp() ? Status() : check_for_pyroscope(target.sender.labels);
}

}  // namespace

Result<PushTarget> PushTarget::resolve(const PushOptions& options, const Environment& environment) {
  PushTarget target{options};
  if (target.is_otlp()) {
    if (const Status applied = ExporterVariables(environment).apply_to(target); !applied)
      return applied.error();
    target.headers.emplace_back("Content-Type: application/x-protobuf");
  } else {
    target.options.url = with_path(options.url, "/push.v1.PusherService/Push");
    target.headers = {"Content-Type: application/proto", "Connect-Protocol-Version: 1"};
  }
  if (!options.tenant.empty() && !add_header(target, "X-Scope-OrgID", options.tenant))
    return Error{"push-tenant must be one line of text"};
  if (target.options.timeout == 0) target.options.timeout = 10 * kSecond;
  if (!target.options.key_file.empty() && target.options.certificate_file.empty())
    return Error{"push-key needs push-cert"};
  target.options.keeps_threads_apart = options.keeps_threads_apart.value_or(target.is_otlp());
  target.credentials = environment(kPushCredentialsVariable);
  if (const Status labelled = set_labels(target, environment); !labelled) return labelled.error();
  return target;
}

}  // namespace nfr::jfr
