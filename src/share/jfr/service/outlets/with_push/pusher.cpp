#include <fmt/format.h>

#include "jfr/service/outlets/background_job.hpp"
#include "jfr/service/outlets/outlet.hpp"
#include "jfr/service/outlets/secret.hpp"
#include "jfr/service/outlets/with_push/window_courier.hpp"
#include "utilities/log.hpp"

namespace nfr::jfr {
namespace {

// Hands the queue's turns to the courier, and tells the user how it goes.
class Pusher final : public Outlet {
 public:
  Pusher(int64_t recording, const OutletHost& host, const PushTarget& target,
         std::unique_ptr<HttpClient> client, std::unique_ptr<os::Doorbell> bell)
      : recording_(recording),
        console_(host.console),
        clock_(host.clock),
        url_(target.options.url),
        interval_(target.options.interval),
        queue_(static_cast<uint32_t>(target.sender.nonce)),
        courier_(target, std::move(client)),
        job_(std::move(bell)) {}
  Pusher(const Pusher&) = delete;
  ~Pusher() override { stop_job(); }

  Status check_files() {
    const Result<HttpPost> post = courier_.prepare_post();
    return post ? Status() : post.error();
  }

  void on_chunk(const std::shared_ptr<const StoredChunk>& chunk) override { queue_.add(chunk); }

  void on_close() override {
    queue_.hold_all();
    give_up_at_ = clock_.now() + kPatienceAfterClose;
  }

  bool is_busy() const override { return queue_.size() > 0; }
  void pause() override { stop_job(); }

  void add_waits(os::WaitSet& waits) const override {
    job_.add_waits(waits);
    if (!job_.is_running()) waits.wake_by(turn_ ? 0 : queue_.next_attempt());
    waits.wake_by(give_up_at_);
  }

  void step(const os::WaitSet&) override {
    if (clock_.now() >= give_up_at_) return give_up();
    job_.collect();
    if (job_.is_running()) return;
    take_delivery();
    if (!turn_) turn_ = queue_.begin_turn(clock_.now());
    if (turn_) start_job();
    tell_of_drops(false);
  }

  // The program, or whoever waits for it, is waiting for this too.
  void finish() override {
    const Nanos start = clock_.now();
    last_progress_ = start;
    is_unreachable_ = false;
    queue_.hurry();
    const auto deadline = [&] { return std::min(last_progress_ + kPatienceAtExit, start + kLongestExit); };
    const auto is_over = [&] {
      return !is_busy() || is_unreachable_ || (!turn_ && queue_.next_attempt() >= deadline());
    };
    while (!is_over() && clock_.now() < deadline()) run_loop(*this, {deadline(), is_over}, clock_);
    give_up();
  }

  std::string describe() const override {
    const PushQueue::Tally& tally = queue_.tally();
    std::string text = fmt::format("It pushes to {} every {}.", url_, exact_duration(interval_));
    if (tally.sent + dropped() + queue_.size() > 0)
      text += fmt::format(" Windows: {} sent, {} waiting, {} dropped.", tally.sent, queue_.size(), dropped());
    return problem_.empty() ? text : fmt::format("{} The last request failed: {}", text, problem_);
  }

  void add_metrics(std::vector<Metric>& metrics) const override {
    const PushQueue::Tally& tally = queue_.tally();
    const auto add = [&](std::string_view name, std::string_view help, uint64_t value,
                         std::string_view more = "") {
      metrics.push_back(
          {name, help, static_cast<double>(value), fmt::format(R"(recording="{}"{})", recording_, more)});
    };
    constexpr std::string_view kDropped = "Windows that the server lacks, wholly or in part.";
    add("nfr_push_sent_windows_total", "Windows that the server has taken, or that had no samples.",
        tally.sent);
    add("nfr_push_dropped_windows_total", kDropped, tally.refused, R"(,reason="refused")");
    add("nfr_push_dropped_windows_total", kDropped, tally.expired, R"(,reason="expired")");
    add("nfr_push_waiting_windows", "Windows that have yet to be sent.", queue_.size());
    add("nfr_push_retries_total", "Requests that have to be sent again.", tally.retries);
    add("nfr_push_sent_bytes_total", "The size of the bodies that the server has taken.", bytes_sent_);
  }

 private:
  static constexpr Nanos kPatienceAfterClose = 5 * kMinute;
  // From one request that is answered for good to the next, and in all.
  static constexpr Nanos kPatienceAtExit = 2 * kSecond;
  static constexpr Nanos kLongestExit = 5 * kSecond;
  // A server that fails must not fill the log.
  static constexpr Nanos kTimeBetweenNotes = 10 * kMinute;

  uint64_t dropped() const { return queue_.tally().refused + queue_.tally().expired; }

  void start_job() {
    const Status started = job_.start(
        "nfr-push", [this] { delivery_ = courier_.deliver(*turn_, [this] { return job_.must_stop(); }); });
    if (!started) delivery_ = {PushOutcome{PushOutcome::Kind::kUnanswered, started.error().message}};
  }

  void stop_job() {
    job_.stop([this] { courier_.wake(); });
  }

  void take_delivery() {
    if (!delivery_) return;
    const WindowCourier::Delivery delivery = *std::exchange(delivery_, std::nullopt);
    turn_.reset();
    if (!delivery.outcome) {
      problem_ = "a chunk cannot be read: " + delivery.outcome.error().message;
      return queue_.end_unreadable_turn();
    }
    queue_.end_turn(*delivery.outcome, delivery.was_last_request, delivery.unpacked_size, clock_.now());
    if (delivery.outcome->kind != PushOutcome::Kind::kAccepted || delivery.size > 0)
      on_outcome(*delivery.outcome, delivery.size);
  }

  void on_outcome(const PushOutcome& outcome, size_t size) {
    using enum PushOutcome::Kind;
    log_debug("pushing {} bytes: {}", size, outcome.reason.empty() ? "done" : outcome.reason);
    is_unreachable_ = outcome.kind == kUnanswered;
    problem_ = outcome.kind == kAccepted ? "" : outcome.reason;
    if (outcome.kind == kAccepted || outcome.kind == kRefused) last_progress_ = clock_.now();
    if (outcome.kind == kAccepted) bytes_sent_ += size;
    if (outcome.kind == kAccepted && std::exchange(has_told_of_outage_, false))
      console_.note(fmt::format("pushing to {} works again.", url_));
    if (outcome.kind == kRefused || outcome.reason.empty() || !is_time_for(next_problem_note_)) return;
    has_told_of_outage_ = outcome.kind != kAccepted;
    console_.note(fmt::format(
        "pushing to {}: {}{}", url_, outcome.reason,
        has_told_of_outage_ ? "\nnfr tries again for as long as the recording keeps the data." : ""));
  }

  bool is_time_for(Nanos& next_note) const {
    if (clock_.now() < next_note) return false;
    next_note = clock_.now() + kTimeBetweenNotes;
    return true;
  }

  void tell_of_drops(bool is_last) {
    if (dropped() == drops_told_ || (!is_last && !is_time_for(next_drop_note_))) return;
    drops_told_ = dropped();
    console_.note(fmt::format("{} of {} did not reach {}: {}", dropped(),
                              count_of(dropped() + queue_.tally().sent, "window"), url_,
                              problem_.empty() ? "the server did not take them in time" : problem_));
  }

  void give_up() {
    stop_job();
    take_delivery();
    turn_.reset();
    queue_.give_up();
    tell_of_drops(true);
  }

  const int64_t recording_;
  Console& console_;
  Clock& clock_;
  const std::string url_;
  const Nanos interval_;
  PushQueue queue_;
  // These three are the job's while it runs.
  WindowCourier courier_;
  std::optional<PushQueue::Turn> turn_;
  std::optional<WindowCourier::Delivery> delivery_;
  BackgroundJob job_;

  Nanos give_up_at_ = kForever;
  Nanos last_progress_ = 0;
  // Both are of the last request.
  std::string problem_;
  bool is_unreachable_ = false;
  uint64_t bytes_sent_ = 0;
  uint64_t drops_told_ = 0;
  bool has_told_of_outage_ = false;
  Nanos next_problem_note_ = 0;
  Nanos next_drop_note_ = 0;
};

}  // namespace

Result<std::unique_ptr<Outlet>> open_pusher(const Recording& recording, const OutletHost& host) {
  Result<PushTarget> target = PushTarget::resolve(recording.options.push, environment_variable);
  if (!target) return target.error();
  report::Sender& sender = target->sender;
  if (sender.service.empty()) sender.service = report::text_for_server(host.program);
  sender.host = report::text_for_server(os::host_name().value_or(""));
  std::random_device random;
  sender.nonce = std::uniform_int_distribution<uint64_t>()(random);
  Result<std::unique_ptr<os::Doorbell>> bell = os::make_doorbell();
  Result<std::unique_ptr<HttpClient>> client = bell ? make_http_client() : bell.error();
  if (!client) return client.error();
  auto pusher = std::make_unique<Pusher>(recording.id, host, *target, std::move(*client), std::move(*bell));
  if (const Status readable = pusher->check_files(); !readable) return readable.error();
  return pusher;
}

}  // namespace nfr::jfr
