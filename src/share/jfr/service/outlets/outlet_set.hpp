#pragma once

#include "jfr/service/outlets/outlet.hpp"

namespace nfr::jfr {

// The outlets of a recorder's recordings, and those that are still busy with a recording that has gone.
class OutletSet final : public LoopWork {
 public:
  // Those that its options ask for, or none if one fails.
  Status open(const Recording& recording, const OutletHost& host);
  void on_chunk(const Recording& recording, const std::shared_ptr<const StoredChunk>& chunk);
  void close(const Recording& recording);
  void pause();
  // Closes all, and waits a little for what they have left to do.
  void finish();

  void add_waits(os::WaitSet& waits) const override;
  void step(const os::WaitSet& waits) override;

  // A line for each.
  std::string describe(const Recording& recording) const;
  void add_metrics(std::vector<Metric>& metrics) const;

 private:
  struct Entry {
    int64_t recording = 0;
    std::unique_ptr<Outlet> outlet;
    bool is_closed = false;
  };

  std::vector<Entry> entries_;
};

}  // namespace nfr::jfr
