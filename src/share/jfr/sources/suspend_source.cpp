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
  explicit SuspendSource(const SourceTarget& target)
      : cover_(target.cover_by(SourceKind::kSuspend)), follower_(target.root, target.launching, cover_) {}

  SourceKind kind() const override { return SourceKind::kSuspend; }

  void attach(Pipeline& pipeline) override { apply(follower_.look(pipeline.processes, true), pipeline); }

  void set_interval(Nanos interval, Pipeline& pipeline) override {
    if (std::exchange(interval_, interval) == interval) return;
    suspender_.reset();
    if (interval == 0) return;
    apply(follower_.look(pipeline.processes), pipeline);
    Result<std::unique_ptr<Suspender>> started = Suspender::start(interval);
    if (!started) {
      problem_ = "the suspend source cannot sample: " + started.error().message;
      return;
    }
    suspender_ = std::move(*started);
    for (auto& [id, process] : pipeline.processes.all()) {
      if (process.cover == cover_) set_target(process, false, pipeline);
    }
  }

  Status add_process(RecordedProcess& process, Pipeline& pipeline) override {
    if (suspender_ == nullptr) return Error{"the recorder cannot start a thread"};
    ProcessFollower::list_threads(process, pipeline.processes, os::monotonic_time());
    process.address_space.refresh(process.id, pipeline.modules);
    set_target(process, false, pipeline);
    return {};
  }

  void prepare_for_fork(Pipeline& pipeline) override { set_interval(0, pipeline); }

  void add_waits(os::WaitSet& waits) const override { waits.wake_by(next_round_); }

  void collect(Pipeline& pipeline, bool) override {
    const Nanos now = os::monotonic_time();
    // A launched program should not have to wait to be found.
    next_round_ = now + (interval_ == 0 ? kSecond : follower_.is_launching() ? kMillisecond : kUnwindPeriod);
    if (!problem_.empty()) pipeline.losses.write_problem(now, std::exchange(problem_, ""));
    if (suspender_ != nullptr) {
      const Suspender::Harvest harvest = suspender_->take();
      for (const Suspender::StackCopy& capture : harvest.captures) write(capture, pipeline);
      for (const auto& [ids, pauses] : harvest.pauses)
        pipeline.samples.count_pause(ids.first, ids.second, pauses);
    }
    if (now >= follower_.next_look() || follower_.is_launching())
      apply(follower_.look(pipeline.processes), pipeline);
  }

  void release(ProcessId process, Pipeline&) override {
    if (suspender_ != nullptr) suspender_->set_target(process, {});
  }

 private:
  void apply(const ProcessFollower::Changes& changes, Pipeline& pipeline) {
    for (const ProcessId id : changes.threads) {
      RecordedProcess& process = *pipeline.processes.find(id);
      // A new thread has a new stack.
      process.address_space.refresh(id, pipeline.modules);
      pipeline.processes.notice_modules(process, os::monotonic_time());
      set_target(process, true, pipeline);
    }
  }

  void set_target(RecordedProcess& process, bool are_newborn, Pipeline& pipeline) {
    if (suspender_ == nullptr) return;
    Suspender::Target target{{}, process.address_space.stack_extents(), are_newborn};
    target.go_code = find_go_code(process.address_space.observed());
    target.interpreter = pipeline.resolver.interpreters().of(process).loaded;
    // A call that a stop interrupts could not be made to go on in another word size.
    if (os::has_native_word_size(process.id)) {
      for (const auto& [id, thread] : process.threads) target.threads.push_back(id);
    }
    suspender_->set_target(process.id, std::move(target));
  }

  void write(const Suspender::StackCopy& copy, Pipeline& pipeline) {
    RecordedProcess* process = pipeline.processes.find(copy.process);
    if (process == nullptr) return;
    const auto extents = process->address_space.stack_extents();
    const uint64_t modules = process->address_space.version();
    const StackSample sample{copy.top, copy.stack_address, copy.stack,
                             false,    copy.other.address, copy.other.bytes};
    pipeline.samples.write(*process, copy.thread, copy.time, copy.weight,
                           pipeline.resolver.resolve({.process = *process,
                                                      .thread = copy.thread,
                                                      .time = copy.time,
                                                      .stack = sample,
                                                      .chain = &copy.chain}));
    if (extents != process->address_space.stack_extents() || modules != process->address_space.version())
      set_target(*process, true, pipeline);
  }

  const std::optional<SourceKind> cover_;
  ProcessFollower follower_;
  Nanos interval_ = 0;
  std::unique_ptr<Suspender> suspender_;
  Nanos next_round_ = 0;
  // To be recorded.
  std::string problem_;
};

}  // namespace

std::unique_ptr<SampleSource> make_suspend_source(const SourceTarget& target) {
  return std::make_unique<SuspendSource>(target);
}

}  // namespace nfr::jfr
