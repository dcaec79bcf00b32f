#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "utilities/result.hpp"
#include "utilities/time.hpp"

namespace nfr::jfr {

struct HttpPost {
  std::string url;
  // As NAME: VALUE.
  std::vector<std::string> headers;
  // USER:PASSWORD for Basic authentication, or empty.
  std::string user_and_password;
  // In PEM. Each may be empty.
  std::string authorities;
  std::string certificate;
  std::string key;
  Nanos timeout = 0;
  // It must last until the answer has come.
  std::string_view body;
};

struct HttpAnswer {
  // 0 if none came.
  int status = 0;
  // Its beginning, or without a status what went wrong.
  std::string body;
  std::string content_type;
  // 0 if the server named no time.
  Nanos retry_after = 0;
};

// Posts one request at a time through libcurl, and keeps the connection. It follows no redirect.
class HttpClient {
 public:
  virtual ~HttpClient() = default;

  virtual void begin(const HttpPost& post) = 0;
  // From begin() until the answer.
  virtual bool is_posting() const = 0;
  // Nothing if `must_stop` said so first. Another thread may then go on, also in a copy of the process.
  virtual std::optional<HttpAnswer> await(const std::function<bool()>& must_stop) = 0;
  // Any thread may call it, to have await() ask `must_stop` now.
  virtual void wake() = 0;
};

// Loads the library, which would bring thirty others into every run of nfr if it were linked.
Result<std::unique_ptr<HttpClient>> make_http_client();

}  // namespace nfr::jfr
