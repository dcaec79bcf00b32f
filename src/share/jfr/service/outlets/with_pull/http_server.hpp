#pragma once

#include <map>

#include "jfr/service/loop.hpp"

namespace nfr::jfr {

struct HttpRequest {
  std::string path;
  std::multimap<std::string, std::string> query;
  std::string host;
  // A bearer's token, or the password of Basic authentication.
  std::string token;
};

struct HttpResponse {
  // For a body that is too large to hold: up to `most` bytes from an offset. The offsets only grow.
  using Reader = std::function<Result<std::string>(uint64_t offset, size_t most)>;

  static HttpResponse text(unsigned status, const std::string& line) { return {status, line + '\n'}; }

  unsigned status = 200;
  std::string body;
  std::string content_type = "text/plain; charset=utf-8";
  std::vector<std::pair<const char*, std::string>> headers;
  Reader reader;
  uint64_t reader_size = 0;
};

// Takes GET requests through libmicrohttpd, one on each connection. It runs on the recorder's loop and never
// waits, and it bounds the number of connections, the size of a request, and the time that a peer may take.
class HttpServer : public LoopWork {
 public:
  using Ticket = uint64_t;
  // With no response, one must follow through answer().
  using Handler = std::function<std::optional<HttpResponse>(const HttpRequest&, Ticket)>;

  // Does nothing if the caller has gone.
  virtual void answer(Ticket ticket, HttpResponse response) = 0;
  virtual bool is_waiting(Ticket ticket) const = 0;
  virtual uint16_t port() const = 0;
};

// Loads the library, so that no other run of nfr pays for it.
Result<std::unique_ptr<HttpServer>> open_http_server(const std::string& address, uint16_t port,
                                                     const Clock& clock, HttpServer::Handler handler);

}  // namespace nfr::jfr
