#include "jfr/sources/suspend_source.hpp"

#include "jfr/process/process_follower.hpp"
#include "jfr/sources/suspender.hpp"
#include "runtime/machine/clock.hpp"

namespace nfr::jfr {
namespace {

// A stack is best unwound while its process, and the libraries that it ran in, are still there.
constexpr Nanos kUnwindPeriod = 20 * kMillisecond;

class SuspendSource : public SampleSource {
 public:
  explicit SuspendSource(const SourceTarget& target) : follower_(target.root, target.launching) {}

  std::string_view name() const override { return "suspend"; }

  void attach(const SampleSink& sink) override { apply(follower_.look(sink.tree, true), sink); }

  void set_interval(Nanos interval, const SampleSink& sink) override {
    if (std::exchange(interval_, interval) == interval) return;
    suspender_.reset();
    if (interval == 0) return;
    apply(follower_.look(sink.tree), sink);
    Result<std::unique_ptr<Suspender>> started = Suspender::start(interval);
    if (!started) {
      problem_ = "the suspend source cannot sample: " + started.error().message;
      return;
    }
    suspender_ = std::move(*started);
    for (const auto& [id, process] : sink.tree.processes()) set_target(process, false);
  }

  void prepare_for_fork(const SampleSink& sink) override { set_interval(0, sink); }

  void add_waits(os::WaitSet& waits) const override { waits.wake_by(next_round_); }

  void collect(const SampleSink& sink, bool) override {
    const Nanos now = os::monotonic_time();
    // A launched program should not have to wait to be found.
    next_round_ = now + (interval_ == 0 ? kSecond : follower_.is_launching() ? kMillisecond : kUnwindPeriod);
    if (!problem_.empty()) sink.samples.write_problem(now, std::exchange(problem_, ""));
    if (suspender_ != nullptr) {
      const Suspender::Harvest harvest = suspender_->take();
      for (const Suspender::Capture& capture : harvest.captures) write(capture, sink);
      for (const auto& [ids, length] : harvest.pauses)
        sink.samples.count_pause(ids.first, ids.second, length);
    }
    if (now >= follower_.next_look() || follower_.is_launching()) apply(follower_.look(sink.tree), sink);
  }

  void release(ProcessId process, const SampleSink&) override {
    spaces_.erase(process);
    if (suspender_ != nullptr) suspender_->set_target(process, {});
  }

 private:
  void apply(const ProcessFollower::Changes& changes, const SampleSink& sink) {
    for (const ProcessId id : changes.programs) spaces_[id] = {};
    for (const ProcessId id : changes.threads) {
      // A new thread has a new stack.
      spaces_[id].refresh(id, sink.modules);
      RecordedProcess& process = *sink.tree.find(id);
      sink.tree.set_modules(process, spaces_[id].modules(), os::monotonic_time());
      set_target(process, true);
    }
  }

  void set_target(const RecordedProcess& process, bool are_newborn) {
    if (suspender_ == nullptr) return;
    Suspender::Target target{{}, spaces_[process.id].stack_extents(), are_newborn};
    // A call that a stop interrupts could not be made to go on in another word size.
    if (os::has_native_word_size(process.id)) {
      for (const auto& [id, thread] : process.threads) target.threads.push_back(id);
    }
    suspender_->set_target(process.id, std::move(target));
  }

  void write(const Suspender::Capture& capture, const SampleSink& sink) {
    RecordedProcess* process = sink.tree.find(capture.process);
    if (process == nullptr) return;
    AddressSpace& space = spaces_[process->id];
    const auto extents = space.stack_extents();
    const StackSample sample{capture.top, capture.top.registers[kCpuAbi.stack_pointer], capture.stack};
    const Walk& walk = space.unwind_checked(*process, capture.thread, capture.time, sample, sink);
    sink.samples.write(*process, capture.thread, capture.time, capture.weight, walk);
    if (process->modules != space.modules()) sink.tree.set_modules(*process, space.modules(), capture.time);
    if (extents != space.stack_extents()) set_target(*process, true);
  }

  ProcessFollower follower_;
  Nanos interval_ = 0;
  std::unique_ptr<Suspender> suspender_;
  std::map<ProcessId, AddressSpace> spaces_;
  Nanos next_round_ = 0;
  // To be recorded.
  std::string problem_;
};

}  // namespace

std::unique_ptr<SampleSource> make_suspend_source(const SourceTarget& target) {
  return std::make_unique<SuspendSource>(target);
}

}  // namespace nfr::jfr
