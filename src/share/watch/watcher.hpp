#pragma once

#include "jfr/service/flight_recorder.hpp"
#include "watch/observation.hpp"

namespace nfr::watch {

class StateSampler;

// Watches processes and their descendants, and may keep what it sees as a recording.
class Watcher {
 public:
  // `store` may be null, and else must outlive it.
  static Result<std::unique_ptr<Watcher>> start(const jfr::ScopeRequest& scope, Nanos period,
                                                jfr::ChunkStore* store);

  // Watches for that long, or until is_over().
  Observation observe(Nanos duration);
  // No process is left or can come, or the user has asked to stop.
  bool is_over() const;
  // Ends the recording.
  Status finish();

 private:
  explicit Watcher(jfr::ChunkStore* store);
  Status attach(const jfr::ScopeRequest& scope, Nanos period);
  Nanos cpu_so_far();
  void add_totals(Observation& seen);
  void record(const Observation& seen);

  std::unique_ptr<jfr::ChunkStore> no_store_;
  jfr::FlightRecorder recorder_;
  // The recorder owns it.
  StateSampler* sampler_ = nullptr;
  std::shared_ptr<os::ProcessSet> whole_;
  // Processes may join it even when none is left.
  bool is_open_ = false;
  std::unique_ptr<os::Container> container_;
  double processors_ = 1;
  os::ContainerUsage last_usage_;
  Nanos last_cpu_ = 0;
  uint64_t last_major_faults_ = 0;
};

}  // namespace nfr::watch
