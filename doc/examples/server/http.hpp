// A very small HTTP server. It records an event for each request and each handler, so routes need no code for
// that.

#pragma once

#include <netinet/in.h>
#include <nfr.hpp>
#include <nfr_warmup.h>
#include <sys/socket.h>
#include <unistd.h>

#include <functional>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace http {

struct Exchange {
  std::string path;
  std::string query;
  int status = 200;
  std::string body;
};

struct Handler {
  std::string name;
  std::function<void(Exchange&)> run;
};

struct RequestEvent {
  std::string_view path;
  int status;
  nfr::Bytes size;

  static auto describe() {
    return nfr::Description("http.Request", nfr::field("path", &RequestEvent::path, "Path"),
                            nfr::field("status", &RequestEvent::status, "Status"),
                            nfr::field("size", &RequestEvent::size, "Response Size"))
        .label("HTTP Request")
        .category("HTTP");
  }
};

struct HandlerEvent {
  std::string_view name;

  static auto describe() {
    return nfr::Description("http.Handler", nfr::field("name", &HandlerEvent::name, "Handler"))
        .label("HTTP Handler")
        .category("HTTP");
  }
};

class Server {
 public:
  // The handlers run in order, until one sets a status other than 200.
  void route(const std::string& path, std::vector<Handler> handlers) { routes_[path] = std::move(handlers); }

  // Replays the requests of the last run, and keeps a sample of this one's. /health fails until the replay
  // has ended.
  void warm_up(const char* file) {
    nfr_warmup_options options{};
    options.path = file;
    options.application = "shop";
    options.capture = 1;
    options.per_kind = 1000;
    options.save_period = 1'000'000'000;
    warmup_ = nfr_warmup_open(&options);
    const auto replay = [](const char*, const void* bytes, size_t size, void* server) {
      static_cast<Server*>(server)->handle({static_cast<const char*>(bytes), size});
    };
    nfr_warmup_replay(warmup_, replay, this, 2, 30'000'000'000);
  }

  // `target` is a path, perhaps with a query.
  Exchange handle(const std::string& target) const {
    const size_t mark = std::min(target.find('?'), target.size());
    Exchange exchange{target.substr(0, mark), target.substr(std::min(mark + 1, target.size()))};
    if (exchange.path == "/health") {
      exchange.status = nfr_warmup_ready(warmup_) != 0 ? 200 : 503;
      return exchange;
    }
    {
      const nfr::Scope request([&] {
        return RequestEvent{exchange.path, exchange.status, {static_cast<int64_t>(exchange.body.size())}};
      });
      const auto route = routes_.find(exchange.path);
      if (route == routes_.end()) exchange.status = 404;
      for (size_t at = 0; exchange.status == 200 && at < route->second.size(); at++) {
        const Handler& handler = route->second[at];
        const nfr::Scope step([&] { return HandlerEvent{handler.name}; });
        handler.run(exchange);
      }
    }
    if (exchange.status == 200)
      nfr_warmup_capture(warmup_, exchange.path.c_str(), target.data(), target.size());
    return exchange;
  }

  // On the loopback address. Returns the port, which for 0 the system picks, or -1.
  int listen(int port) {
    sockaddr_in address{AF_INET, htons(static_cast<uint16_t>(port)), {htonl(INADDR_LOOPBACK)}};
    auto* general = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof address;
    socket_ = socket(AF_INET, SOCK_STREAM, 0);
    const bool works = bind(socket_, general, size) == 0 && ::listen(socket_, SOMAXCONN) == 0 &&
                       getsockname(socket_, general, &size) == 0;
    return works ? ntohs(address.sin_port) : -1;
  }

  // A thread for each connection.
  [[noreturn]] void run() const {
    for (;;) {
      if (const int connection = accept(socket_, nullptr, nullptr); connection >= 0)
        std::thread(&Server::serve, this, connection).detach();
    }
  }

 private:
  void serve(int connection) const {
    constexpr size_t kMaxHead = 16 << 10;
    std::string input;
    char block[4096];
    for (ssize_t size = 0; input.size() < kMaxHead && (size = read(connection, block, sizeof block)) > 0;) {
      input.append(block, static_cast<size_t>(size));
      for (size_t end = 0; (end = input.find("\r\n\r\n")) != std::string::npos; input.erase(0, end + 4)) {
        const size_t start = input.find(' ') + 1;
        const Exchange done = handle(input.substr(start, input.find(' ', start) - start));
        const std::string reply = "HTTP/1.1 " + std::to_string(done.status) +
                                  " -\r\nContent-Length: " + std::to_string(done.body.size()) + "\r\n\r\n" +
                                  done.body;
        send(connection, reply.data(), reply.size(), MSG_NOSIGNAL);
      }
    }
    close(connection);
  }

  std::map<std::string, std::vector<Handler>> routes_;
  int socket_ = -1;
  nfr_warmup* warmup_ = nullptr;
};

}  // namespace http
