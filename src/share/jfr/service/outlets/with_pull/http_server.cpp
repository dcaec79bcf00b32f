#include "jfr/service/outlets/with_pull/http_server.hpp"

#include <microhttpd.h>

#include <cstring>

#include "jfr/service/outlets/loaded_library.hpp"
#include "runtime/host/network.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::jfr {
namespace {

struct Libmicrohttpd : LoadedLibrary {
  Libmicrohttpd() : LoadedLibrary("libmicrohttpd.so.12") {}

  NFR_LIBRARY_FUNCTION(MHD_start_daemon);
  NFR_LIBRARY_FUNCTION(MHD_stop_daemon);
  NFR_LIBRARY_FUNCTION(MHD_run);
  NFR_LIBRARY_FUNCTION(MHD_get_timeout);
  NFR_LIBRARY_FUNCTION(MHD_get_daemon_info);
  NFR_LIBRARY_FUNCTION(MHD_get_connection_info);
  NFR_LIBRARY_FUNCTION(MHD_get_connection_values);
  NFR_LIBRARY_FUNCTION(MHD_lookup_connection_value);
  NFR_LIBRARY_FUNCTION(MHD_basic_auth_get_username_password);
  NFR_LIBRARY_FUNCTION(MHD_free);
  NFR_LIBRARY_FUNCTION(MHD_suspend_connection);
  NFR_LIBRARY_FUNCTION(MHD_resume_connection);
  NFR_LIBRARY_FUNCTION(MHD_create_response_from_callback);
  NFR_LIBRARY_FUNCTION(MHD_add_response_header);
  NFR_LIBRARY_FUNCTION(MHD_queue_response);
  NFR_LIBRARY_FUNCTION(MHD_destroy_response);
};

// The callbacks let no exception into the library.
class MicroHttpServer final : public HttpServer {
 public:
  MicroHttpServer(const Clock& clock, Handler handler) : clock_(clock), handler_(std::move(handler)) {}
  MicroHttpServer(const MicroHttpServer&) = delete;
  ~MicroHttpServer() override {
    if (daemon_ == nullptr) return;
    is_ending_ = true;
    for (auto& [connection, caller] : callers_)
      resume(connection, caller, HttpResponse::text(503, "The recording has ended."));
    // Once to take them up, and once to write.
    for (int run = 0; run < 2; run++) lib_.MHD_run(daemon_);
    lib_.MHD_stop_daemon(daemon_);
  }

  Status start(const std::string& address, uint16_t port) {
    if (!lib_.status()) return Error{lib_.status().error().message + ". Debian's package is libmicrohttpd12"};
    const Result<os::ListeningSocket> socket = os::listen_on(address, port);
    if (!socket) return socket.error();
    port_ = socket->port;
    daemon_ =
        lib_.MHD_start_daemon(MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, nullptr, nullptr, &on_request,
                              this, MHD_OPTION_LISTEN_SOCKET, socket->descriptor, MHD_OPTION_CONNECTION_LIMIT,
                              kMaxConnections, MHD_OPTION_CONNECTION_MEMORY_LIMIT, kMemoryOfConnection,
                              MHD_OPTION_NOTIFY_CONNECTION, &on_connection, this, MHD_OPTION_END);
    if (daemon_ == nullptr) return Error{"libmicrohttpd cannot be set up"};
    handle_ = lib_.MHD_get_daemon_info(daemon_, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    return {};
  }

  uint16_t port() const override { return port_; }

  void add_waits(os::WaitSet& waits) const override {
    if (clock_.now() >= next_run_) waits.add(handle_);
    if (has_work_ || clock_.now() < next_run_) waits.wake_by(next_run_);
    for (const auto& [connection, caller] : callers_) waits.wake_by(caller.deadline);
  }

  void step(const os::WaitSet& waits) override {
    const Nanos now = clock_.now();
    for (auto& [connection, caller] : callers_) {
      if (now >= caller.deadline) attend_overdue(connection, caller, now);
    }
    if (now < next_run_ || (!has_work_ && !waits.is_ready(handle_))) return;
    const size_t before = callers_.size();
    lib_.MHD_run(daemon_);
    MHD_UNSIGNED_LONG_LONG millis = 0;
    // The library takes up listening again only in the run after one that has made room.
    has_work_ = callers_.size() < before || lib_.MHD_get_timeout(daemon_, &millis) == MHD_YES;
    next_run_ = now + (clock_.now() - now) * kPauseToRun;
  }

  void answer(Ticket ticket, HttpResponse response) override {
    const auto found =
        std::ranges::find(callers_, ticket, [](const auto& entry) { return entry.second.ticket; });
    if (found != callers_.end()) resume(found->first, found->second, std::move(response));
  }

  bool is_waiting(Ticket ticket) const override {
    return std::ranges::any_of(callers_, [&](const auto& entry) {
      return entry.second.ticket == ticket && entry.second.is_suspended;
    });
  }

 private:
  static constexpr unsigned kMaxConnections = 32;
  // It holds the request, and the head of the response.
  static constexpr size_t kMemoryOfConnection = 32 * kKilobyte;
  static constexpr size_t kPieceSize = 128 * kKilobyte;
  static constexpr Nanos kTimeToAsk = 5 * kSecond;
  // And the time that the response takes at the slowest rate.
  static constexpr Nanos kTimeToRead = 10 * kSecond;
  static constexpr uint64_t kSlowestRate = 256 * kKilobyte;
  // So a flood of requests gets no more than this fraction of the loop's time.
  static constexpr Nanos kPauseToRun = 10;

  struct Caller {
    Ticket ticket = 0;
    int socket = -1;
    // While it is suspended, when to look whether it is still there.
    Nanos deadline = 0;
    bool has_sent_head = false;
    bool is_suspended = false;
    std::optional<HttpResponse> response;
  };

  static void on_connection(void* self, MHD_Connection* connection, void**,
                            MHD_ConnectionNotificationCode what) {
    auto& server = *static_cast<MicroHttpServer*>(self);
    if (what == MHD_CONNECTION_NOTIFY_CLOSED) return static_cast<void>(server.callers_.erase(connection));
    const int socket =
        server.lib_.MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    try {
      server.callers_[connection] = {++server.last_ticket_, socket, server.clock_.now() + kTimeToAsk};
    } catch (const std::bad_alloc&) {
      os::hang_up(socket);
    }
  }

  static MHD_Result on_request(void* self, MHD_Connection* connection, const char* path, const char* method,
                               const char*, const char*, size_t* body_size, void**) try {
    auto& server = *static_cast<MicroHttpServer*>(self);
    const auto found = server.callers_.find(connection);
    if (found == server.callers_.end() || *body_size > 0) return MHD_NO;
    Caller& caller = found->second;
    if (std::strcmp(method, "GET") != 0) {
      caller.response = HttpResponse::text(405, "nfr only reads, so it takes only GET.");
      caller.response->headers.emplace_back("Allow", "GET");
    } else if (!std::exchange(caller.has_sent_head, true)) {
      return MHD_YES;
    }
    if (!caller.response && server.is_ending_) return MHD_NO;
    if (!caller.response)
      caller.response = server.handler_(server.read_request(connection, path), caller.ticket);
    if (caller.response) return server.send(connection, caller);
    server.lib_.MHD_suspend_connection(connection);
    caller.is_suspended = true;
    caller.deadline = server.clock_.now() + kSecond;
    return MHD_YES;
  } catch (const std::bad_alloc&) {
    return MHD_NO;
  }

  static MHD_Result on_parameter(void* request, MHD_ValueKind, const char* key, const char* value) try {
    static_cast<HttpRequest*>(request)->query.emplace(key, value != nullptr ? value : "");
    return MHD_YES;
  } catch (const std::bad_alloc&) {
    static_cast<HttpRequest*>(request)->path.clear();
    return MHD_NO;
  }

  static ssize_t on_read(void* from, uint64_t offset, char* buffer, size_t most) try {
    const HttpResponse& response = *static_cast<const HttpResponse*>(from);
    const Result<std::string> piece = response.reader
                                          ? response.reader(offset, most)
                                          : response.body.substr(static_cast<size_t>(offset), most);
    if (!piece || piece->empty()) return MHD_CONTENT_READER_END_WITH_ERROR;
    return static_cast<ssize_t>(piece->copy(buffer, most));
  } catch (const std::bad_alloc&) {
    return MHD_CONTENT_READER_END_WITH_ERROR;
  }

  HttpRequest read_request(MHD_Connection* connection, const char* path) const {
    constexpr std::string_view kBearer = "bearer ";
    const auto header = [&](const char* name) {
      const char* value = lib_.MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
      return std::string(value != nullptr ? value : "");
    };
    HttpRequest request{.path = path, .host = header("Host")};
    lib_.MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, &on_parameter, &request);
    char* password = nullptr;
    lib_.MHD_free(lib_.MHD_basic_auth_get_username_password(connection, &password));
    const std::unique_ptr<char, void (*)(void*)> owner(password, lib_.MHD_free);
    if (password != nullptr) request.token = password;
    if (const std::string given = header("Authorization"); lowercase(given).starts_with(kBearer))
      request.token = trim(std::string_view(given).substr(kBearer.size()));
    return request;
  }

  // The caller keeps the response for as long as the connection lasts.
  MHD_Result send(MHD_Connection* connection, Caller& caller) {
    HttpResponse& response = *caller.response;
    const uint64_t size = response.reader ? response.reader_size : response.body.size();
    response.headers.insert(response.headers.end(), {{"Content-Type", response.content_type},
                                                     {"X-Content-Type-Options", "nosniff"},
                                                     {"Cache-Control", "no-store"},
                                                     {"Connection", "close"}});
    MHD_Response* made =
        lib_.MHD_create_response_from_callback(size, kPieceSize, &on_read, &response, nullptr);
    if (made == nullptr) return MHD_NO;
    for (const auto& [name, value] : response.headers)
      lib_.MHD_add_response_header(made, name, value.c_str());
    const MHD_Result queued = lib_.MHD_queue_response(connection, response.status, made);
    lib_.MHD_destroy_response(made);
    caller.deadline = clock_.now() + kTimeToRead + static_cast<Nanos>(size / kSlowestRate) * kSecond;
    return queued;
  }

  void resume(MHD_Connection* connection, Caller& caller, HttpResponse response) {
    if (!std::exchange(caller.is_suspended, false)) return;
    caller.response = std::move(response);
    caller.deadline = clock_.now() + kTimeToRead;
    lib_.MHD_resume_connection(connection);
    has_work_ = true;
  }

  // The library's own limit is on silence, which a peer that sends a byte now and then never meets. Nor does
  // it watch a connection that is suspended.
  void attend_overdue(MHD_Connection* connection, Caller& caller, Nanos now) {
    caller.deadline = now + kSecond;
    if (!caller.is_suspended) {
      os::hang_up(caller.socket);
    } else if (os::has_hung_up(caller.socket)) {
      resume(connection, caller, HttpResponse::text(408, "The caller has closed its end of the connection."));
    }
  }

  const Libmicrohttpd lib_;
  const Clock& clock_;
  const Handler handler_;
  MHD_Daemon* daemon_ = nullptr;
  os::WaitHandle handle_ = os::kNoHandle;
  uint16_t port_ = 0;
  std::map<MHD_Connection*, Caller> callers_;
  Ticket last_ticket_ = 0;
  // Whatever the handle says.
  bool has_work_ = true;
  Nanos next_run_ = 0;
  bool is_ending_ = false;
};

}  // namespace

Result<std::unique_ptr<HttpServer>> open_http_server(const std::string& address, uint16_t port,
                                                     const Clock& clock, HttpServer::Handler handler) {
  auto server = std::make_unique<MicroHttpServer>(clock, std::move(handler));
  if (const Status started = server->start(address, port); !started) return started.error();
  return server;
}

}  // namespace nfr::jfr
