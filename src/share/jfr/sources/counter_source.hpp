#pragma once

#include "jfr/sources/source.hpp"

namespace nfr::jfr {

// Fails, with a whole message, if the settings ask for a counter that cannot be sampled here.
Status check_counters(const Settings& settings);

// Samples page faults, context switches and the processor's counters, beside any source of CPU samples.
class CounterSource final : public Source {
 public:
  CounterSource();
  ~CounterSource() override;

  // For a process that exists while its program does not yet, so that the start is counted too.
  Status prepare_launch(ProcessId process, const Settings& settings);
  // Lets the processes go.
  void detach();

  void configure(const Settings& wanted, Pipeline& pipeline) override;
  void prepare_for_fork(Pipeline&) override { detach(); }
  void add_waits(os::WaitSet& waits) const override;
  void collect(Pipeline& pipeline, bool urgent) override;

 private:
  class Stream;

  std::map<TypeId, std::unique_ptr<Stream>> streams_;
  Nanos next_round_ = 0;
  // To be recorded.
  std::vector<std::string> problems_;
};

}  // namespace nfr::jfr
