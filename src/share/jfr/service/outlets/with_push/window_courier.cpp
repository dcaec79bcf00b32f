#include "jfr/service/outlets/with_push/window_courier.hpp"

#include <fmt/format.h>

#include "jfr/service/outlets/secret.hpp"
#include "report/export/exporter.hpp"
#include "utilities/text.hpp"

namespace nfr::jfr {

Result<HttpPost> WindowCourier::prepare_post() {
  const PushOptions& options = target_.options;
  HttpPost post{.url = options.url, .headers = target_.headers, .timeout = options.timeout};
  const Result<std::string> secret = read_secret(options.credentials_file, target_.credentials);
  if (!secret) {
    return Error{fmt::format("{}: {}",
                             options.credentials_file.empty() ? kPushCredentialsVariable : "push-auth",
                             secret.error().message)};
  }
  secrets_ = target_.secrets;
  if (!secret->empty()) {
    secrets_.push_back(*secret);
    std::erase_if(post.headers,
                  [](const std::string& header) { return lowercase(header).starts_with("authorization:"); });
    const bool has_scheme = secret->starts_with("Bearer ") || secret->starts_with("Basic ");
    if (!has_scheme && secret->find(':') != std::string::npos) {
      post.user_and_password = *secret;
    } else {
      post.headers.push_back((has_scheme ? "Authorization: " : "Authorization: Bearer ") + *secret);
    }
  }
  for (const auto& [file, pem] :
       {std::pair(&options.authorities_file, &post.authorities),
        std::pair(&options.certificate_file, &post.certificate), std::pair(&options.key_file, &post.key)}) {
    const Result<std::string> text = file->empty() ? std::string() : read_small_file(*file);
    if (!text || (!file->empty() && text->empty()))
      return Error{
          fmt::format("cannot read {}: {}", printable(*file), text ? "it is empty" : text.error().message)};
    *pem = *text;
  }
  return post;
}

Status WindowCourier::encode(const StoredChunk& chunk) {
  if (encoded_ == chunk.start()) return {};
  encoded_ = 0;
  const Result<std::string> bytes = chunk.read();
  const Result<report::Window> window =
      bytes ? report::read_window(as_bytes(*bytes), target_.options.keeps_threads_apart == true)
            : bytes.error();
  if (!window) return window.error();
  requests_ = report::split_into_requests(
      *window, target_.sender, target_.is_otlp() ? report::make_otlp_writer : report::make_pyroscope_writer);
  for (report::RequestBody& request : requests_) {
    if (target_.compresses_body)
      request.bytes = report::gzip_if_possible(request.bytes, report::Effort::kLeast);
  }
  encoded_ = chunk.start();
  return {};
}

std::optional<WindowCourier::Delivery> WindowCourier::post(size_t request,
                                                           const std::function<bool()>& must_stop) {
  const report::RequestBody& body = requests_[request];
  if (!client_->is_posting()) {
    Result<HttpPost> next = prepare_post();
    if (!next) return Delivery{PushOutcome{PushOutcome::Kind::kUnanswered, next.error().message}};
    next->body = body.bytes;
    // A build without zlib has left it as it was.
    if (body.bytes.starts_with("\x1f\x8b")) next->headers.emplace_back("Content-Encoding: gzip");
    client_->begin(*next);
  }
  const std::optional<HttpAnswer> answer = client_->await(must_stop);
  if (!answer) return std::nullopt;
  return Delivery{PushOutcome::of(*answer, target_.options.format, secrets_), request + 1 == requests_.size(),
                  body.unpacked_size, body.bytes.size()};
}

std::optional<WindowCourier::Delivery> WindowCourier::deliver(const PushQueue::Turn& turn,
                                                              const std::function<bool()>& must_stop) try {
  if (const Status encoded = encode(*turn.chunk); !encoded) return Delivery{encoded.error()};
  return turn.request < requests_.size() ? post(turn.request, must_stop) : Delivery{};
} catch (const std::bad_alloc&) {
  return Delivery{Error{"out of memory"}};
}

}  // namespace nfr::jfr
