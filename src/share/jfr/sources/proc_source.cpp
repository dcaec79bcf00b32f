#include "jfr/sources/proc_source.hpp"

#include "jfr/process/process_follower.hpp"
#include "runtime/machine/clock.hpp"

namespace nfr::jfr {
namespace {

class ProcSource : public SampleSource {
 public:
  explicit ProcSource(const SourceTarget& target) : follower_(target.root, target.launching) {}

  SourceKind kind() const override { return SourceKind::kProc; }
  void set_interval(Nanos, Pipeline&) override {}
  void add_waits(os::WaitSet& waits) const override { waits.wake_by(follower_.next_look()); }

  void attach(Pipeline& pipeline) override { look(pipeline, true); }
  void collect(Pipeline& pipeline, bool urgent) override {
    if (urgent || os::monotonic_time() >= follower_.next_look()) look(pipeline, false);
  }

 private:
  void look(Pipeline& pipeline, bool thorough) {
    for (const ProcessId id : follower_.look(pipeline.processes, thorough).threads) {
      RecordedProcess& process = *pipeline.processes.find(id);
      process.address_space.refresh(id, pipeline.modules);
      pipeline.processes.notice_modules(process, os::monotonic_time());
    }
  }

  ProcessFollower follower_;
};

}  // namespace

std::unique_ptr<SampleSource> make_proc_source(const SourceTarget& target) {
  return std::make_unique<ProcSource>(target);
}

}  // namespace nfr::jfr
