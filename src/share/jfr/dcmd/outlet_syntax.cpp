#include "jfr/dcmd/outlet_syntax.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "utilities/text.hpp"

namespace nfr::dcmd {
namespace {

Result<jfr::PushOptions::Format> parse_push_format(const std::string& text) {
  if (text == "pyroscope") return jfr::PushOptions::Format::kPyroscope;
  if (text == "otlp") return jfr::PushOptions::Format::kOtlp;
  return Error{fmt::format("'{}' is neither pyroscope nor otlp", printable(text))};
}

auto time_up_to_five_minutes(Nanos least) {
  return [least](const std::string& text) -> Result<Nanos> {
    Result<Nanos> time = parse_duration(text);
    if (!time || (*time >= least && *time <= 5 * kMinute)) return time;
    return Error{fmt::format("'{}' is not from {} to 5m", printable(text), exact_duration(least, ""))};
  };
}

Status add_label(jfr::PushOptions& push, const std::string& text) {
  const size_t colon = text.find(':');
  if (colon == 0 || colon == std::string::npos || colon + 1 == text.size())
    return Error{fmt::format("'{}' is not KEY:VALUE", printable(text))};
  if (!push.labels.emplace(text.substr(0, colon), text.substr(colon + 1)).second)
    return Error{fmt::format("{} is given twice", printable(text.substr(0, colon)))};
  return {};
}

// PORT, ADDRESS:PORT or [ADDRESS]:PORT.
Status set_address(jfr::ListenOptions& listen, const std::string& text) {
  const size_t colon = text.rfind(':');
  const std::optional<uint16_t> port = parse_number<uint16_t>(text.substr(colon + 1));
  if (!port) return Error{fmt::format("'{}' is not PORT or ADDRESS:PORT", printable(text))};
  std::string address = colon == std::string::npos ? "" : text.substr(0, colon);
  if (address.starts_with('[') && address.ends_with(']')) address = address.substr(1, address.size() - 2);
  listen.address = address.empty() || address == "localhost" ? "127.0.0.1" : address;
  listen.port = *port;
  return {};
}

}  // namespace

Status check_push_url(std::string_view url) {
  if (url.find_first_of("@?#") != std::string_view::npos) {
    return Error{
        fmt::format("the URL may have no user, password or query. Credentials go in a file that push-auth "
                    "names, or in {}",
                    jfr::kPushCredentialsVariable)};
  }
  const std::string_view rest = url.substr(url.starts_with("https://")  ? 8
                                           : url.starts_with("http://") ? 7
                                                                        : url.size());
  if (rest.empty() || rest[0] == '/' || rest.find(' ') != std::string_view::npos || printable(url) != url)
    return Error{"the URL must be like http://HOST:PORT or https://HOST/PATH"};
  return {};
}

void add_outlet_options(Syntax& syntax, jfr::RecordingOptions& options) {
  jfr::PushOptions& push = options.push;
  syntax.add("push", "Send profiles to the server at this URL", [&push](const std::string& url) {
    push.url = url;
    return check_push_url(url);
  });
  syntax.add_parsed("push-format", "pyroscope (the default), or otlp, which obeys the OTEL_* variables",
                    push.format, parse_push_format);
  syntax.add_parsed("push-interval", "The time that each profile covers (default: 15s)", push.interval,
                    time_up_to_five_minutes(kSecond));
  syntax.add_parsed("push-timeout", "How long a request may take (default: 10s)", push.timeout,
                    time_up_to_five_minutes(100 * kMillisecond));
  syntax.add_text("push-auth", "A file with a token, or with USER:PASSWORD (default: $NFR_PUSH_AUTH)",
                  push.credentials_file);
  syntax.add_text("push-tenant", "For the header X-Scope-OrgID", push.tenant);
  syntax.add_text("push-ca", "A file with the certificates to trust (default: the system's)",
                  push.authorities_file);
  syntax.add_text("push-cert", "A file with the client's certificate", push.certificate_file);
  syntax.add_text("push-key", "A file with that certificate's key", push.key_file);
  syntax.add_parsed("push-threads", "Label each process's id and each thread (default: true for otlp only)",
                    push.keeps_threads_apart, parse_boolean);
  syntax.add_repeatable("label", "KEY:VALUE, for all that is pushed; it may be repeated",
                        [&push](const std::string& text) { return add_label(push, text); });
  syntax.add("listen", "Serve /debug/pprof and /metrics at PORT on loopback, or at ADDRESS:PORT",
             [&options](const std::string& text) { return set_address(options.listen, text); });
  syntax.add_text("listen-token", "A file with the token that callers must send (default: $NFR_LISTEN_TOKEN)",
                  options.listen.token_file);
}

Status complete_outlet_options(jfr::RecordingOptions& options, const Syntax& syntax,
                               const std::string& directory) {
  jfr::PushOptions& push = options.push;
  for (const char* name : {"push-format", "push-interval", "push-timeout", "push-auth", "push-tenant",
                           "push-ca", "push-cert", "push-key", "push-threads", "label"}) {
    if (syntax.was_given(name) && !push.is_on()) return Error{fmt::format("{} needs push=URL", name)};
  }
  if (syntax.was_given("listen-token") && !options.listen.is_on())
    return Error{"listen-token needs listen=PORT"};
  for (std::string* file : {&push.credentials_file, &push.authorities_file, &push.certificate_file,
                            &push.key_file, &options.listen.token_file}) {
    if (!file->empty()) *file = (std::filesystem::path(directory) / *file).string();
  }
  return {};
}

}  // namespace nfr::dcmd
