#include "runtime/host/control_server.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <list>

#include "posix/channels.hpp"
#include "posix/control_names.hpp"
#include "runtime/host/control_channel.hpp"
#include "runtime/machine/clock.hpp"
#include "utilities/text.hpp"

namespace nfr::os {
namespace {

constexpr size_t kMaxRequestSize = 64 << 10;
constexpr size_t kMaxClients = 64;
constexpr Nanos kPatience = 10 * kSecond;
constexpr int kRequestParts = 5;

using Execute = std::function<ControlReply(const std::string&)>;

std::string reply_text(int status, std::string_view text) {
  return std::to_string(status) + '\n' + std::string(text);
}

// Empty while the request is incomplete.
std::string answer(std::string_view request, const Execute& execute) {
  constexpr int kWrongVersion = 101;
  if (!std::string_view("1\0", 2).starts_with(request.substr(0, 2))) return reply_text(kWrongVersion, "");
  if (std::ranges::count(request, '\0') < kRequestParts) {
    return request.size() > kMaxRequestSize ? reply_text(-1, "The request is too long.\n") : "";
  }
  // jattach spreads a command over the arguments.
  const std::vector<std::string_view> parts = split(request, std::string_view("\0", 1));
  const std::string_view operation = parts.size() > 1 ? parts[1] : "";
  // This also keeps a newer jcmd, which asks for "getversion", on version 1.
  if (operation != "jcmd" && operation != kNfrOperation) {
    return reply_text(-1,
                      "Operation " + printable(operation) + " not recognized: this is a native process.\n");
  }
  const ControlReply reply = execute(join(std::span(parts).subspan(2), " "));
  if (operation == kNfrOperation) return reply_text(static_cast<int>(reply.outcome), reply.text);
  return reply_text(reply.outcome == ControlReply::Outcome::kUnknownCommand ? -1 : 0, reply.text);
}

class Client {
 public:
  explicit Client(Descriptor connection) : connection_(std::move(connection)) {}

  void add_waits(WaitSet& waits) const {
    waits.add(connection_.get(), reply_.empty() ? WaitSet::Ready::kToRead : WaitSet::Ready::kToWrite);
    waits.wake_by(deadline_);
  }

  // False when it is done with.
  bool serve(const Execute& execute) {
    while (reply_.empty()) {
      char buffer[4096];
      const ssize_t count = read(connection_.get(), buffer, sizeof buffer);
      if (count <= 0) return count < 0 && should_retry();
      reply_ = answer(request_.append(buffer, static_cast<size_t>(count)), execute);
      if (!reply_.empty()) deadline_ = monotonic_time() + kPatience;
    }
    const ssize_t count = send(connection_.get(), reply_.data() + sent_, reply_.size() - sent_, MSG_NOSIGNAL);
    if (count < 0) return should_retry();
    sent_ += static_cast<size_t>(count);
    return sent_ < reply_.size();
  }

 private:
  bool should_retry() const { return (errno == EAGAIN || errno == EINTR) && monotonic_time() < deadline_; }

  Descriptor connection_;
  Nanos deadline_ = monotonic_time() + kPatience;
  std::string request_;
  std::string reply_;
  size_t sent_ = 0;
};

class SocketServer : public ControlServer {
 public:
  Status publish(const std::vector<ProcessId>& processes) override { return names_.publish(processes); }

  bool answers_for(ProcessId process) const override { return names_.has(process); }

  void add_waits(WaitSet& waits) const override {
    waits.add(names_.listener());
    waits.wake_by(names_.next_check());
    for (const Client& client : clients_) client.add_waits(waits);
  }

  void serve(const WaitSet& waits, const Execute& execute) override {
    for (size_t admitted = 0; admitted < kMaxClients && waits.is_ready(names_.listener()); admitted++) {
      Descriptor connection = accept_connection(names_.listener());
      if (!connection) break;
      const std::optional<uid_t> user = peer_user(connection.get());
      if (user == uid_t{0} || user == geteuid()) clients_.emplace_back(std::move(connection));
    }
    clients_.remove_if([&](Client& client) { return !client.serve(execute); });
    while (clients_.size() > kMaxClients) clients_.pop_front();
  }

 private:
  ControlNames names_;
  std::list<Client> clients_;
};

}  // namespace

Result<std::unique_ptr<ControlServer>> make_control_server() { return std::make_unique<SocketServer>(); }

}  // namespace nfr::os
