#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "warmup/reservoir.hpp"

namespace nfr::warmup {

// What nfr_warmup.h describes. Only its own thread touches the file.
class Warmup {
 public:
  struct Options {
    std::string path;
    std::string application;
    bool captures;
    size_t per_kind;
    size_t largest;
    Nanos save_period;
  };
  using Handler = std::function<void(const Request&)>;

  explicit Warmup(Options options);
  Warmup(const Warmup&) = delete;
  ~Warmup();

  void replay(Handler handler, unsigned threads, Nanos budget);
  bool is_ready();
  void wait();
  static bool is_replaying();
  void capture(std::string_view kind, std::string_view bytes);
  std::string describe();

 private:
  using Clock = std::chrono::steady_clock;
  using Lock = std::unique_lock<std::mutex>;

  void keep_file();
  void load(Lock& lock);
  void save(Lock& lock);
  void replay_on_this_thread();
  bool has_replay_ended() const;

  const Options options_;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool is_closing_ = false;

  bool is_loaded_ = false;
  Requests earlier_;
  // Why nothing was loaded; and whether a file is there that must not be overwritten.
  std::string load_problem_;
  bool is_foreign_ = false;

  Handler handler_;
  // Empty until the replay has begun.
  std::optional<Clock::time_point> deadline_;
  size_t next_ = 0;
  size_t replayed_ = 0;
  size_t replayers_at_work_ = 0;
  std::vector<std::thread> replayers_;

  Reservoir reservoir_;
  bool has_news_ = false;
  std::string last_save_;
  std::thread keeper_;
};

}  // namespace nfr::warmup
