#pragma once

#include "jfr/sources/sample_source.hpp"

namespace nfr::jfr {

// Takes the place of a source that the recorder has had to give up. All CPU time is unsampled from then on.
class StoppedSource final : public SampleSource {
 public:
  explicit StoppedSource(bool has_entered_root) : has_entered_root_(has_entered_root) {}

  std::string_view name() const override { return "none"; }
  void set_interval(Nanos, const SampleSink&) override {}
  void add_waits(os::WaitSet&) const override {}
  void collect(const SampleSink&, bool) override {}
  void release(ProcessId, const SampleSink&) override {}
  bool has_entered_root() const override { return has_entered_root_; }

 private:
  bool has_entered_root_;
};

}  // namespace nfr::jfr
