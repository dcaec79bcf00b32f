#include "jfr/sources/kernel_source.hpp"

#include <set>

#include "jfr/process/process_follower.hpp"
#include "jfr/sources/kernel_capture.hpp"
#include "jfr/sources/system_time.hpp"
#include "runtime/machine/clock.hpp"
#include "runtime/process/inspection.hpp"
#include "runtime/process/kernel_sampler.hpp"
#include "symbols/go_table.hpp"

namespace nfr::jfr {
namespace {

using os::KernelRecord;

constexpr Nanos kPause = 100 * kMillisecond;
// Once nothing has happened for a second.
constexpr Nanos kIdlePause = 250 * kMillisecond;
constexpr Nanos kRetryPeriod = 5 * kSecond;
// A thread that starts another before it is followed itself is caught by the next pass.
constexpr int kMaxPasses = 3;

// Go switches stacks, and only its frame pointers show the way back.
bool runs_go(ProcessId process) {
  const std::vector<os::CodeMapping> mappings = os::code_mappings(process).value_or({});
  const auto program =
      mappings.empty() ? std::nullopt : ModuleCache().find(os::files_of(process), mappings[0]);
  return program && is_go_program(program->module->elf());
}

class KernelSource : public SampleSource {
 public:
  explicit KernelSource(const SourceTarget& target)
      : root_(target.root),
        launching_(target.launching),
        launches_go_(target.is_go),
        cover_(target.cover_by(SourceKind::kKernel)),
        follower_(target.root, target.launching, cover_),
        system_time_(cover_) {}

  Status open(Nanos interval) {
    Result<std::unique_ptr<os::KernelSampler>> opened = os::open_kernel_sampler(interval);
    if (!opened) return opened.error();
    followed_.clear();
    const bool is_go = launching_ ? launches_go_ : !cover_ && runs_go(root_);
    for (const ThreadId thread : cover_ ? std::vector<ThreadId>() : os::threads_of(root_)) {
      if (Status followed = (*opened)->follow(thread, launching_, is_go); !followed) return followed;
      followed_.insert(thread);
    }
    sampler_ = std::move(*opened);
    interval_ = interval;
    return {};
  }

  SourceKind kind() const override { return SourceKind::kKernel; }

  void attach(Pipeline& pipeline) override {
    if (launching_) return;
    for (int pass = 0; pass < kMaxPasses; pass++) {
      follower_.look(pipeline.processes, true);
      if (sampler_ == nullptr || !follow_new_threads(pipeline.processes)) break;
    }
    followed_.clear();
    read_address_spaces(pipeline);
    if (is_blind()) system_time_.restart(pipeline);
  }

  void set_interval(Nanos interval, Pipeline& pipeline) override {
    if (interval == interval_) return;
    // The threads that have inherited a timer keep its period, so all begin anew.
    if (sampler_ != nullptr) take_records(pipeline);
    sampler_.reset();
    follower_.forget();
    interval_ = interval;
    if (interval != 0) reopen(pipeline);
  }

  // Its children inherit the timers, and so come with it.
  Status add_process(RecordedProcess& process, Pipeline& pipeline) override {
    if (sampler_ == nullptr) return Error{"perf events cannot be opened"};
    const bool is_go = runs_go(process.id);
    std::set<ThreadId> followed;
    for (int pass = 0; pass < kMaxPasses; pass++) {
      const size_t known = followed.size();
      for (const ThreadId thread : os::threads_of(process.id)) {
        if (!followed.insert(thread).second) continue;
        if (Status added = sampler_->follow(thread, false, is_go); !added) return added;
      }
      if (followed.size() == known) break;
    }
    ProcessFollower::list_threads(process, pipeline.processes, os::monotonic_time());
    read_address_space(process, pipeline);
    if (is_blind()) system_time_.restart(process, pipeline);
    return {};
  }

  void prepare_for_fork(Pipeline& pipeline) override { set_interval(0, pipeline); }

  void add_waits(os::WaitSet& waits) const override { waits.wake_by(next_round_); }

  void collect(Pipeline& pipeline, bool urgent) override {
    const Nanos now = os::monotonic_time();
    next_round_ = now + (interval_ != 0 ? kPause : kSecond);
    if (sampler_ == nullptr && interval_ != 0 && now >= next_try_) reopen(pipeline);
    if (!problem_.empty()) pipeline.losses.write_problem(now, std::exchange(problem_, ""));
    if (sampler_ == nullptr) {
      if (now >= follower_.next_look()) follower_.look(pipeline.processes);
      return;
    }
    take_records(pipeline);
    if (!batch_.records.empty()) last_news_ = now;
    if (now - last_news_ > kSecond) next_round_ = now + kIdlePause;
    if (is_blind()) system_time_.write(pipeline, urgent);
    if (batch_.lacks_processor) {
      const Nanos interval = interval_;
      set_interval(0, pipeline);
      set_interval(interval, pipeline);
    }
  }

  void release(ProcessId id, Pipeline& pipeline) override {
    RecordedProcess* process = pipeline.processes.find(id);
    if (process != nullptr && process->cover == cover_ && is_blind() &&
        pipeline.resources.still_has_its_id(*process))
      system_time_.write(*process, pipeline);
    system_time_.forget(id);
  }

 private:
  bool is_blind() const { return sampler_ != nullptr && !sampler_->sees_system_time(); }

  void reopen(Pipeline& pipeline) {
    next_try_ = os::monotonic_time() + kRetryPeriod;
    root_ = pipeline.scope.root();
    if (launching_) {
      follower_.look(pipeline.processes);
      launching_ = follower_.is_launching();
    }
    if (const Status opened = open(interval_); !opened) {
      problem_ = "the kernel source cannot sample: " + opened.error().with_remedy();
      return;
    }
    attach(pipeline);
  }

  bool follow_new_threads(const ProcessTable& table) {
    bool any = false;
    for (const auto& [id, process] : table.all()) {
      if (process.cover != cover_) continue;
      std::optional<bool> is_go;
      for (const auto& [thread_id, thread] : process.threads) {
        if (!followed_.insert(thread_id).second) continue;
        any = true;
        if (!is_go) is_go = runs_go(id);
        if (const Status followed = sampler_->follow(thread_id, false, *is_go); !followed)
          problem_ =
              "process " + std::to_string(id) + " cannot be sampled: " + followed.error().with_remedy();
      }
    }
    return any;
  }

  static void read_address_space(RecordedProcess& process, Pipeline& pipeline) {
    process.address_space.assume_reported(process.id, pipeline.modules);
    pipeline.processes.notice_modules(process, os::monotonic_time());
  }

  void read_address_spaces(Pipeline& pipeline) const {
    for (auto& [id, process] : pipeline.processes.all()) {
      if (process.cover == cover_) read_address_space(process, pipeline);
    }
  }

  void take_records(Pipeline& pipeline) {
    const Nanos now = os::monotonic_time();
    sampler_->take(batch_);
    system_time_.begin_batch(now, interval_, batch_.lost_records + batch_.throttled_samples);
    for (const KernelRecord& record : batch_.records) {
      if (RecordedProcess* process = process_of(record, pipeline)) handle(record, *process, pipeline);
    }
    if (batch_.throttled_samples > 0)
      pipeline.losses.write_loss(now, {0, batch_.throttled_samples}, batch_.throttling_reason);
    if (batch_.lost_records == 0) return;
    pipeline.losses.write_loss(os::monotonic_time(), {0, batch_.lost_records},
                               "the recorder fell behind and the kernel's ring was full");
    // Starts, ends and mappings may have been among them.
    follower_.forget();
    follower_.look(pipeline.processes, true);
    read_address_spaces(pipeline);
  }

  RecordedProcess* process_of(const KernelRecord& record, Pipeline& pipeline) {
    // An id of 0 or less is that of a process which has been freed, or is outside the recorder's namespace.
    if (static_cast<int32_t>(record.process) <= 0 || static_cast<int32_t>(record.thread) <= 0) return nullptr;
    if (record.kind == KernelRecord::Kind::kStart && record.process != record.parent_process)
      return &start_child(record, pipeline);
    RecordedProcess* process = pipeline.processes.find(record.process);
    if (process != nullptr) return process->cover == cover_ ? process : nullptr;
    if (record.kind == KernelRecord::Kind::kEnd) return nullptr;
    // Its start was lost.
    Result<ProgramStart> program = describe_program(record.process);
    if (!program) return nullptr;
    process = &pipeline.processes.start_program(record.process, std::move(*program), record.time);
    process->cover = cover_;
    process->address_space.assume_reported(process->id, pipeline.modules);
    return process;
  }

  RecordedProcess& start_child(const KernelRecord& record, Pipeline& pipeline) {
    const RecordedProcess* parent = pipeline.processes.find(record.parent_process);
    ProgramStart program = parent != nullptr ? parent->program : ProgramStart{};
    program.parent = record.parent_process;
    program.forked = true;
    program.environment.clear();
    system_time_.forget(record.process);
    RecordedProcess& child =
        pipeline.processes.start_program(record.process, std::move(program), record.time);
    child.cover = cover_;
    return child;
  }

  void handle(const KernelRecord& record, RecordedProcess& process, Pipeline& pipeline) {
    switch (record.kind) {
      case KernelRecord::Kind::kSample: on_sample(record, process, pipeline); break;
      case KernelRecord::Kind::kMapping:
        process.address_space.map(process.id, record.mapping, pipeline.modules);
        pipeline.processes.notice_modules(process, record.time);
        break;
      case KernelRecord::Kind::kThreadName:
        ProcessTable::rename_thread(process, record.thread, record.name);
        break;
      case KernelRecord::Kind::kExec: on_exec(record, process, pipeline); break;
      case KernelRecord::Kind::kStart: on_start(record, process, pipeline); break;
      case KernelRecord::Kind::kEnd: on_end(record, process, pipeline);
    }
  }

  void on_exec(const KernelRecord& record, RecordedProcess& process, Pipeline& pipeline) {
    // By now it may be gone, or have gone on to yet another program.
    Result<ProgramStart> program = describe_program(process.id);
    if (std::exchange(launching_, false)) {
      program = process.program;
      program->parent = os::parent_of(process.id).value_or(0);
    } else if (!program || os::thread_name(process.id, process.id) != record.name) {
      program = ProgramStart{process.program.parent, record.name, process.program.directory, record.name};
    }
    for (const auto& [id, thread] : process.threads) {
      if (id != process.id && is_blind()) system_time_.end_thread(process, id, record.time);
    }
    pipeline.processes.start_program(process.id, std::move(*program), record.time);
    pipeline.processes.start_thread(process, record.thread, 0, record.name, record.time);
  }

  void on_start(const KernelRecord& record, RecordedProcess& process, Pipeline& pipeline) {
    RecordedProcess* parent = pipeline.processes.find(record.parent_process);
    const bool is_known = parent != nullptr && parent->threads.contains(record.parent_thread);
    const std::string name = is_known ? parent->threads[record.parent_thread].name : process.program.name;
    if (is_blind()) system_time_.start_thread(process.id, record.thread);
    pipeline.processes.start_thread(process, record.thread, record.parent_thread, name, record.time);
  }

  void on_end(const KernelRecord& record, RecordedProcess& process, Pipeline& pipeline) {
    if (!process.threads.contains(record.thread)) return;
    // The first thread's counters can be read until the process has been waited for.
    const bool may_be_readable = record.thread == process.id && pipeline.resources.still_has_its_id(process);
    if (may_be_readable && is_blind()) system_time_.write(process, pipeline);
    const Result<CpuTimes> times =
        may_be_readable ? pipeline.counters.thread_times(process.id, record.thread) : Error{};
    if (is_blind()) system_time_.end_thread(process, record.thread, record.time);
    pipeline.processes.end_thread(process, record.thread, times ? std::optional(*times) : std::nullopt,
                                  record.time);
  }

  void on_sample(const KernelRecord& record, RecordedProcess& process, Pipeline& pipeline) {
    if (is_blind()) system_time_.count_sample(process.id, record.thread);
    const Capture capture = capture_of(record, batch_, process);
    // A thread runs on for a moment after its end has been reported.
    if (capture.is_between_programs && !process.threads.contains(record.thread)) return;
    const StackId stack = pipeline.resolver.resolve(capture);
    if (!stack->reaches_root) uncoverer_.uncover(capture);
    pipeline.samples.write(process, record.thread, record.time, interval_, stack);
  }

  ProcessId root_;
  bool launching_;
  const bool launches_go_;
  const std::optional<SourceKind> cover_;
  ProcessFollower follower_;
  Nanos interval_ = 0;
  std::unique_ptr<os::KernelSampler> sampler_;
  // While attaching.
  std::set<ThreadId> followed_;
  os::KernelBatch batch_;
  SystemTime system_time_;
  Nanos next_round_ = 0;
  Nanos last_news_ = os::monotonic_time();
  Nanos next_try_ = 0;
  StackUncoverer uncoverer_;
  // To be recorded.
  std::string problem_;
};

}  // namespace

Result<std::unique_ptr<SampleSource>> make_kernel_source(const SourceTarget& target) {
  auto source = std::make_unique<KernelSource>(target);
  // It is tried even if no samples are wanted yet.
  if (const Status opened = source->open(target.interval != 0 ? target.interval : kSecond); !opened)
    return opened.error();
  return source;
}

}  // namespace nfr::jfr
