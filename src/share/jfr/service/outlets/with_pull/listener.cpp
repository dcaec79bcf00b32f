#include <fmt/format.h>

#include <list>

#include "jfr/service/outlets/background_job.hpp"
#include "jfr/service/outlets/outlet.hpp"
#include "jfr/service/outlets/secret.hpp"
#include "jfr/service/outlets/with_pull/scrape.hpp"
#include "utilities/text.hpp"

namespace nfr::jfr {
namespace {

// It takes as long wherever the two differ.
bool is_same_token(std::string_view given, std::string_view token) {
  size_t difference = given.size() ^ token.size();
  for (size_t at = 0; at < given.size(); at++)
    difference |= static_cast<uint8_t>(given[at] ^ token[at % token.size()]);
  return difference == 0;
}

// A web page can have its own name lead to 127.0.0.1, but its browser still sends that name.
bool names_loopback(std::string_view host) {
  const std::string name(host.starts_with('[') ? host.substr(1, host.find(']') - 1)
                                               : host.substr(0, host.find(':')));
  return name.empty() || lowercase(name) == "localhost" || os::is_loopback(name).value_or(false);
}

// In Prometheus's text format, which wants the values of one name together.
HttpResponse metrics_page(const std::vector<Metric>& metrics) {
  std::map<std::string_view, std::string> families;
  for (const Metric& metric : metrics) {
    std::string& text = families[metric.name];
    if (text.empty())
      text = fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", metric.name, metric.help,
                         metric.name.ends_with("_total") ? "counter" : "gauge");
    text += fmt::format("{}{} {}\n", metric.name, metric.labels.empty() ? "" : '{' + metric.labels + '}',
                        metric.value);
  }
  HttpResponse response{.content_type = "text/plain; version=0.0.4; charset=utf-8"};
  for (const auto& [name, text] : families) response.body += text;
  return response;
}

// Lets callers in, keeps them until the recording has their time, and has their profiles made one at a time.
class Listener final : public Outlet {
 public:
  Listener(const Recording& recording, OutletHost host, std::string token, std::unique_ptr<os::Doorbell> bell)
      : recording_(recording), host_(std::move(host)), token_(std::move(token)), job_(std::move(bell)) {}

  Status listen() {
    const ListenOptions& options = recording_.options.listen;
    const std::string address =
        options.address.find(':') != std::string::npos ? '[' + options.address + ']' : options.address;
    auto server = open_http_server(
        options.address, options.port, host_.clock,
        [this](const HttpRequest& request, HttpServer::Ticket ticket) { return handle(request, ticket); });
    if (!server) return Error{fmt::format("{}:{}: {}", address, options.port, server.error().message)};
    server_ = std::move(*server);
    url_ = fmt::format("http://{}:{}", address, server_->port());
    return {};
  }

  void on_close() override {
    job_.stop();
    server_.reset();
  }

  void pause() override { job_.stop(); }

  std::string describe() const override {
    return fmt::format("It listens on {}{}.", url_, token_.empty() ? "" : ", for callers with the token");
  }

  void add_waits(os::WaitSet& waits) const override {
    server_->add_waits(waits);
    job_.add_waits(waits);
    if (job_.is_running()) return;
    if (rendering_) waits.wake_by(0);
    const Nanos offset = host_.clock.now() - host_.now_since_epoch();
    for (const Waiting& caller : waiting_) waits.wake_by(time_to_answer(caller.scrape) + offset);
  }

  void step(const os::WaitSet& waits) override {
    server_->step(waits);
    waiting_.remove_if([&](const Waiting& caller) { return !server_->is_waiting(caller.ticket); });
    job_.collect();
    if (job_.is_running()) return;
    if (rendering_) server_->answer(rendering_->ticket, std::move(rendering_->response));
    rendering_.reset();
    const auto due = std::ranges::find_if(waiting_, [&](const Waiting& caller) {
      return time_to_answer(caller.scrape) <= host_.now_since_epoch();
    });
    if (due == waiting_.end()) return;
    const Waiting caller = std::move(*due);
    waiting_.erase(due);
    if (std::optional<HttpResponse> response = serve(caller))
      server_->answer(caller.ticket, std::move(*response));
  }

 private:
  static constexpr size_t kMaxWaiting = 16;
  // Of the chunks that one profile is made of, as for JFR.view.
  static constexpr uint64_t kMaxRead = 32 * kMegabyte;
  // Each chunk repeats its constants, so callers must not be able to push out the history with many.
  static constexpr Nanos kShortestChunk = kSecond;

  struct Waiting {
    HttpServer::Ticket ticket = 0;
    Scrape scrape;
  };

  struct Rendering : Waiting {
    Chunks chunks;
    HttpResponse response;
  };

  std::optional<HttpResponse> turn_away(const HttpRequest& request) const {
    if (token_.empty() && !names_loopback(request.host))
      return HttpResponse::text(403,
                                "Without a token, nfr answers only to localhost and loopback addresses.");
    if (token_.empty() || is_same_token(request.token, token_)) return std::nullopt;
    HttpResponse response =
        HttpResponse::text(401, "Send the token as a bearer's, or as the password of Basic authentication.");
    response.headers.emplace_back("WWW-Authenticate", R"(Basic realm="nfr")");
    return response;
  }

  std::optional<HttpResponse> handle(const HttpRequest& request, HttpServer::Ticket ticket) {
    if (std::optional<HttpResponse> refusal = turn_away(request)) return refusal;
    if (request.path == "/metrics") return metrics_page(host_.metrics());
    if (!Scrape::has_path(request.path)) {
      const bool is_index =
          request.path == "/" || request.path == "/debug/pprof/" || request.path == "/debug/pprof";
      return HttpResponse::text(is_index ? 200 : 404,
                                fmt::format("nfr serves these:\n{}{:<22}its own losses and cost",
                                            Scrape::describe_paths(), "/metrics"));
    }
    Result<Scrape> scrape = Scrape::parse(request, host_.now_since_epoch(), host_.clock.since_epoch());
    if (!scrape) return refuse(400, scrape.error());
    if (const Status recorded = scrape->check(recording_.options.settings); !recorded)
      return refuse(404, recorded.error());
    if (recording_.state == Recording::State::kDelayed)
      return refuse(503, {"the recording has not started yet"});
    if (waiting_.size() >= kMaxWaiting)
      return refuse(429, {fmt::format("{} callers are waiting already", kMaxWaiting)});
    waiting_.push_back({ticket, std::move(*scrape)});
    return std::nullopt;
  }

  // `go tool pprof` shows the text only with that header.
  static HttpResponse refuse(unsigned status, const Error& error) {
    HttpResponse response = HttpResponse::text(status, "nfr: " + error.message + '.');
    response.headers.emplace_back("X-Go-Pprof", "1");
    return response;
  }

  Nanos last_chunk_end() const { return recording_.chunks.empty() ? 0 : recording_.chunks.back()->end(); }
  bool needs_open_chunk(const Scrape& scrape) const {
    return recording_.state == Recording::State::kRunning && last_chunk_end() < scrape.end;
  }
  // Since the epoch.
  Nanos time_to_answer(const Scrape& scrape) const {
    return needs_open_chunk(scrape) ? std::max(scrape.end, last_chunk_end() + kShortestChunk)
                                    : host_.now_since_epoch();
  }

  // Nothing if the job will make the response.
  std::optional<HttpResponse> serve(const Waiting& caller) {
    if (needs_open_chunk(caller.scrape)) host_.end_chunk();
    Chunks chunks = caller.scrape.pick(recording_.chunks);
    if (chunks.empty()) return refuse(404, {"the recording has nothing of that time"});
    if (!caller.scrape.profile) return Scrape::download(std::move(chunks));
    uint64_t size = 0;
    for (const auto& chunk : chunks) size += chunk->size();
    if (size > kMaxRead && chunks.size() > 2) {
      return refuse(
          400, {fmt::format(
                   "that time has {} of data, and a profile is made of {} at most. Ask for less, or for {}",
                   format_size(size), format_size(kMaxRead), Scrape::kDownloadPath)});
    }
    rendering_ = {caller, std::move(chunks)};
    const Status started = job_.start("nfr-scrape", [this] {
      rendering_->response =
          rendering_->scrape.render(rendering_->chunks, [this] { return !job_.must_stop(); });
    });
    if (!started) rendering_->response = refuse(503, started.error());
    return std::nullopt;
  }

  const Recording& recording_;
  const OutletHost host_;
  const std::string token_;
  std::string url_;
  std::list<Waiting> waiting_;
  // It is the job's while that runs.
  std::optional<Rendering> rendering_;
  BackgroundJob job_;
  std::unique_ptr<HttpServer> server_;
};

}  // namespace

Result<std::unique_ptr<Outlet>> open_listener(const Recording& recording, const OutletHost& host) {
  const ListenOptions& options = recording.options.listen;
  const Result<bool> is_local = os::is_loopback(options.address);
  if (!is_local) return is_local.error();
  const Result<std::string> token =
      read_secret(options.token_file, environment_variable(kListenTokenVariable));
  if (!token) return Error{"the token: " + token.error().message};
  if (token->empty() && (!*is_local || host.is_daemon)) {
    return Error{
        .message = host.is_daemon ? "a daemon has every user's stacks, so it needs a token even on loopback"
                                  : options.address + " is beyond loopback, so it needs a token",
        .remedy = fmt::format("Put one in a file that listen-token names, or in {}.", kListenTokenVariable)};
  }
  Result<std::unique_ptr<os::Doorbell>> bell = os::make_doorbell();
  if (!bell) return bell.error();
  auto listener = std::make_unique<Listener>(recording, host, *token, std::move(*bell));
  if (const Status listening = listener->listen(); !listening) return listening.error();
  return listener;
}

}  // namespace nfr::jfr
