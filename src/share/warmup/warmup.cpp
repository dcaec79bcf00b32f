#include "warmup/warmup.hpp"

#include <filesystem>
#include <system_error>

#include "runtime/host/helper_thread.hpp"
#include "runtime/host/signal_blocking.hpp"
#include "utilities/units.hpp"

namespace nfr::warmup {
namespace {

thread_local bool t_is_replaying = false;

}  // namespace

Warmup::Warmup(Options options) : options_(std::move(options)), reservoir_(options_.per_kind) {
  // Opening a pipe would wait.
  std::error_code error;
  const std::filesystem::file_status status = std::filesystem::status(options_.path, error);
  is_loaded_ = !is_regular_file(status);
  if (is_loaded_) load_problem_ = exists(status) ? "it is not a regular file" : "there is none yet";
  keeper_ = std::thread([this] { keep_file(); });
}

Warmup::~Warmup() {
  Lock lock(mutex_);
  is_closing_ = true;
  lock.unlock();
  changed_.notify_all();
  for (std::thread& thread : replayers_) thread.join();
  keeper_.join();
}

void Warmup::keep_file() {
  // They are the service's.
  os::block_signals();
  Lock lock(mutex_);
  if (!is_loaded_) load(lock);
  for (bool is_last = !options_.captures; !is_last;) {
    is_last =
        changed_.wait_for(lock, std::chrono::nanoseconds(options_.save_period), [&] { return is_closing_; });
    if (std::exchange(has_news_, false)) save(lock);
  }
}

void Warmup::load(Lock& lock) {
  lock.unlock();
  Result<Requests> requests = Error{"there is no memory for it"};
  try {
    requests = read_requests(options_.path, options_.application);
  } catch (const std::bad_alloc&) {
    // It stays a failure.
  }
  lock.lock();
  if (requests) earlier_ = std::move(*requests);
  is_foreign_ = !requests;
  load_problem_ = requests.error().message;
  // So that a short run does not leave a poorer file.
  if (options_.captures) reservoir_.add_earlier(earlier_);
  is_loaded_ = true;
  changed_.notify_all();
}

void Warmup::save(Lock& lock) {
  namespace fs = std::filesystem;
  Status saved = Error{"there is no memory for it"};
  size_t count = 0;
  try {
    const Requests requests = reservoir_.requests();
    count = requests.size();
    const bool sets_aside = std::exchange(is_foreign_, false);
    lock.unlock();
    std::error_code error;
    if (sets_aside) fs::rename(options_.path, options_.path + ".old", error);
    const fs::file_status there = fs::status(options_.path, error);
    saved = exists(there) && !is_regular_file(there)
                ? Error{"it is not a regular file"}
                : write_requests(options_.path, options_.application, requests);
  } catch (const std::bad_alloc&) {
    // It stays a failure.
  }
  if (!lock.owns_lock()) lock.lock();
  has_news_ = has_news_ || !saved;
  last_save_ = saved ? "; saved " + count_of(count, "request") : "; cannot save: " + saved.error().message;
}

void Warmup::replay(Handler handler, unsigned threads, Nanos budget) {
  constexpr unsigned kMaxThreads = 256;
  const Lock lock(mutex_);
  if (deadline_) return;
  deadline_ = Clock::now() + std::chrono::nanoseconds(std::clamp<Nanos>(budget, 0, kDay));
  handler_ = std::move(handler);
  try {
    while (handler_ && !(is_loaded_ && earlier_.empty()) &&
           replayers_.size() < std::clamp(threads, 1U, kMaxThreads)) {
      replayers_.emplace_back([this] { replay_on_this_thread(); });
      replayers_at_work_++;
    }
  } catch (const std::system_error&) {
    // Those that there are will do.
  }
  changed_.notify_all();
}

void Warmup::replay_on_this_thread() {
  t_is_replaying = true;
  Lock lock(mutex_);
  changed_.wait_until(lock, *deadline_, [&] { return is_loaded_ || is_closing_; });
  while (next_ < earlier_.size() && !is_closing_ && Clock::now() < *deadline_) {
    const Request& request = *earlier_[next_++];
    lock.unlock();
    bool has_returned = true;
    try {
      handler_(request);
    } catch (const std::exception&) {
      // A request that the new code refuses must not end the start.
      has_returned = false;
    }
    lock.lock();
    replayed_ += has_returned ? 1 : 0;
  }
  replayers_at_work_--;
  changed_.notify_all();
}

bool Warmup::has_replay_ended() const {
  return deadline_ && (replayers_at_work_ == 0 || Clock::now() >= *deadline_);
}

bool Warmup::is_ready() {
  const Lock lock(mutex_);
  return has_replay_ended();
}

void Warmup::wait() {
  Lock lock(mutex_);
  if (deadline_) changed_.wait_until(lock, *deadline_, [&] { return has_replay_ended(); });
}

bool Warmup::is_replaying() { return t_is_replaying; }

void Warmup::capture(std::string_view kind, std::string_view bytes) {
  if (!options_.captures || t_is_replaying || bytes.size() > options_.largest) return;
  const Lock lock(mutex_);
  has_news_ = reservoir_.offer(kind, bytes) || has_news_;
}

std::string Warmup::describe() {
  const Lock lock(mutex_);
  const std::string replay = !load_problem_.empty() ? "nothing to replay, since " + load_problem_
                                                    : "replayed " + format_count(replayed_) + " of " +
                                                          count_of(earlier_.size(), "request");
  return options_.path + ": " + replay + last_save_;
}

}  // namespace nfr::warmup
