#include "jfr/service/outlets/with_push/push_outcome.hpp"

#include <fmt/format.h>
#include <protozero/pbf_reader.hpp>

#include "utilities/text.hpp"

namespace nfr::jfr {
namespace {

// OTLP's google.rpc.Status and its partial success both have a number in field 1, and words in field 2.
struct Complaint {
  int64_t number = 0;
  std::string words;
};

Complaint read_complaint(std::string_view message, bool is_nested) try {
  Complaint complaint;
  protozero::pbf_reader reader(message.data(), message.size());
  if (is_nested)
    reader = reader.next(1, protozero::pbf_wire_type::length_delimited) ? reader.get_message()
                                                                        : protozero::pbf_reader();
  while (reader.next()) {
    switch (reader.tag_and_type()) {
      case protozero::tag_and_type(1, protozero::pbf_wire_type::varint):
        complaint.number = reader.get_int64();
        break;
      case protozero::tag_and_type(2, protozero::pbf_wire_type::length_delimited):
        complaint.words = reader.get_string();
        break;
      default: reader.skip();
    }
  }
  return complaint;
} catch (const protozero::exception&) {
  return {};
}

// A server that repeats a request's headers has repeated its credentials, perhaps in base 64.
std::string quote_server(std::string_view words, std::span<const std::string> secrets) {
  constexpr size_t kLongest = 200;
  const auto holds = [&](std::string_view part) {
    return !part.empty() && words.find(part) != std::string_view::npos;
  };
  const auto is_told = [&](const std::string& secret) {
    return holds(std::string_view(secret).substr(secret.find_last_of(": ") + 1));
  };
  if (trim(words).empty() || holds("Basic ") || std::ranges::any_of(secrets, is_told)) return "";
  return ": " + printable(trim(words).substr(0, kLongest));
}

bool asks_for_retry(int status, PushOptions::Format format) {
  if (format == PushOptions::Format::kOtlp) return status == 429 || (status >= 502 && status <= 504);
  return status == 408 || status == 429 || status >= 500;
}

}  // namespace

PushOutcome PushOutcome::of(const HttpAnswer& answer, PushOptions::Format format,
                            std::span<const std::string> secrets) {
  if (answer.status == 0) return {Kind::kUnanswered, printable(answer.body)};
  const bool is_page = answer.content_type.starts_with("text/html");
  const bool is_protobuf = answer.content_type.starts_with("application/x-protobuf");
  if (answer.status < 300) {
    // A server's own web application answers 200 to any path.
    if (is_page) return {Kind::kRefused, "the answer is a web page, so the URL is wrong"};
    const Complaint partial = is_protobuf ? read_complaint(answer.body, true) : Complaint();
    const std::string words = quote_server(partial.words, secrets);
    if (partial.number > 0) return {Kind::kRefused, "the server rejected part of it" + words};
    return {Kind::kAccepted, words.empty() ? "" : "the server warns" + words};
  }
  const std::string words = is_page       ? ""
                            : is_protobuf ? read_complaint(answer.body, false).words
                                          : answer.body;
  return {asks_for_retry(answer.status, format) ? Kind::kDeferred : Kind::kRefused,
          fmt::format("the server answered {}{}", answer.status, quote_server(words, secrets)),
          answer.retry_after};
}

}  // namespace nfr::jfr
