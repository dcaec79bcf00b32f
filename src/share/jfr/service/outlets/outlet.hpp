#pragma once

#include "jfr/recorder/recording.hpp"
#include "jfr/service/console.hpp"
#include "jfr/service/loop.hpp"

namespace nfr::jfr {

// One value for Prometheus.
struct Metric {
  // A counter's ends in _total.
  std::string_view name;
  std::string_view help;
  double value = 0;
  // As in reason="refused".
  std::string labels;
};

// A way for one recording's data to leave the machine. It works only on finished chunks, and does whatever
// may take long on another thread, so no peer can hold up sampling.
class Outlet : public LoopWork {
 public:
  // The recording has a new chunk.
  virtual void on_chunk(const std::shared_ptr<const StoredChunk>&) {}
  // The recording is about to go, and may not be used afterwards. The outlet stays while it is_busy().
  virtual void on_close() = 0;
  virtual bool is_busy() const { return false; }
  // Until the next step it has no thread, so the recorder may fork.
  virtual void pause() = 0;
  // After on_close(), when the recorder ends. It waits, for a few seconds at most.
  virtual void finish() {}

  // A sentence or two on one line.
  virtual std::string describe() const = 0;
  virtual void add_metrics(std::vector<Metric>&) const {}
};

// What an outlet may ask of its recorder. All of it outlives the outlet.
struct OutletHost {
  Console& console;
  Clock& clock;
  // It has many users' stacks.
  bool is_daemon = false;
  // The root's name. Empty if there is none, or it is not known yet.
  std::string program;
  // On the recordings' clock.
  std::function<Nanos()> now_since_epoch;
  std::function<void()> end_chunk;
  // Of the recorder and all its outlets.
  std::function<std::vector<Metric>()> metrics;
};

// Each fails in a build without its feature.
Result<std::unique_ptr<Outlet>> open_pusher(const Recording& recording, const OutletHost& host);
Result<std::unique_ptr<Outlet>> open_listener(const Recording& recording, const OutletHost& host);

}  // namespace nfr::jfr
