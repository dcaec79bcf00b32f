#include "jfr/sources/proc_source.hpp"

#include "jfr/process/process_follower.hpp"
#include "jfr/sources/address_space.hpp"
#include "runtime/machine/clock.hpp"

namespace nfr::jfr {
namespace {

class ProcSource : public SampleSource {
 public:
  explicit ProcSource(const SourceTarget& target) : follower_(target.root, target.launching) {}

  std::string_view name() const override { return "proc"; }
  void set_interval(Nanos, const SampleSink&) override {}
  void release(ProcessId, const SampleSink&) override {}
  void add_waits(os::WaitSet& waits) const override { waits.wake_by(follower_.next_look()); }

  void attach(const SampleSink& sink) override { look(sink, true); }
  void collect(const SampleSink& sink, bool urgent) override {
    if (urgent || os::monotonic_time() >= follower_.next_look()) look(sink, false);
  }

 private:
  void look(const SampleSink& sink, bool thorough) {
    for (const ProcessId id : follower_.look(sink.tree, thorough).threads) {
      AddressSpace space;
      space.refresh(id, sink.modules);
      sink.tree.set_modules(*sink.tree.find(id), space.modules(), os::monotonic_time());
    }
    sink.tree.expect_unsampled_loads();
  }

  ProcessFollower follower_;
};

}  // namespace

std::unique_ptr<SampleSource> make_proc_source(const SourceTarget& target) {
  return std::make_unique<ProcSource>(target);
}

}  // namespace nfr::jfr
