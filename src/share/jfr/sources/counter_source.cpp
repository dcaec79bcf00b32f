#include "jfr/sources/counter_source.hpp"

#include <fmt/format.h>

#include <set>

#include "jfr/process/process_follower.hpp"
#include "jfr/recorder/counter_options.hpp"
#include "jfr/sources/kernel_capture.hpp"

namespace nfr::jfr {
namespace {

using os::KernelRecord;

constexpr Nanos kCounterPause = 100 * kMillisecond;
// The stack of the counts whose samples were lost.
constexpr std::string_view kLostLabel = "[lost]";

std::string cannot_count(const CounterOption& option, const Error& error) {
  return fmt::format("cannot sample {}: {}", option.name, error.with_remedy());
}

Result<std::unique_ptr<os::KernelSampler>> open_sampler(const CounterOption& option, int64_t period) {
  return os::open_counter_sampler(option.counter, static_cast<uint64_t>(period));
}

}  // namespace

// One counter. Its records are read at other moments than those of the recording's source, so it keeps a
// table of its own, in which each sample meets the mappings of its moment.
class CounterSource::Stream {
 public:
  Stream(const CounterOption& option, int64_t period) : option_(option), period_(period) {}

  int64_t period() const { return period_; }

  Status open() {
    Result<std::unique_ptr<os::KernelSampler>> opened = open_sampler(option_, period_);
    if (!opened) return Error{cannot_count(option_, opened.error())};
    sampler_ = std::move(*opened);
    processes_ = {};
    next_order_ = 0;
    return {};
  }

  Status follow_from_exec(ProcessId process) {
    processes_.add_process(process, {});
    const Status followed = sampler_->follow(process, true, false);
    return followed ? followed : Error{cannot_count(option_, followed.error())};
  }

  // Those of the recording that have not inherited the counter.
  void adopt_processes(Pipeline& pipeline, std::vector<std::string>& problems) {
    const uint64_t first_new = next_order_;
    for (const auto& [id, recorded] : pipeline.processes.all()) {
      next_order_ = std::max(next_order_, recorded.order + 1);
      if (recorded.order < first_new || processes_.contains(id) || add_running(id, pipeline) == nullptr)
        continue;
      if (const Status followed = follow_threads(id); !followed)
        problems.push_back(fmt::format("in process {}, nfr {}", id, cannot_count(option_, followed.error())));
    }
  }

  // Fails if it can go on no longer.
  Status collect(Pipeline& pipeline) {
    sampler_->take(batch_);
    for (const KernelRecord& record : batch_.records) {
      const bool is_sample = record.kind == KernelRecord::Kind::kSample;
      // A thread runs on for a moment after its end has been reported.
      if (is_sample && record.stack_size == 0 && !processes_.contains(record.process)) continue;
      if (RecordedProcess* process = process_of(record, pipeline)) {
        handle(record, *process, pipeline);
      } else if (is_sample) {
        batch_.lost_records++;
      }
    }
    if (batch_.lost_records > 0) count_loss(pipeline);
    if (batch_.throttled_samples > 0)
      tell_once(told_of_throttling_, "the kernel throttled sampling, so the counts are too low", pipeline);
    return batch_.lacks_processor ? open() : Status();
  }

 private:
  // A thread that starts another before it is followed itself is caught by the next pass.
  Status follow_threads(ProcessId process) {
    constexpr int kMaxPasses = 3;
    std::set<ThreadId> followed;
    for (int pass = 0; pass < kMaxPasses; pass++) {
      for (const ThreadId thread : os::threads_of(process)) {
        if (!followed.insert(thread).second) continue;
        if (Status added = sampler_->follow(thread, false, false); !added) return added;
      }
    }
    return {};
  }

  RecordedProcess* add_running(ProcessId id, Pipeline& pipeline) {
    Result<ProgramStart> program = describe_program(id);
    if (!program) return nullptr;
    RecordedProcess& process = processes_.add_process(id, std::move(*program));
    read_afresh(process, pipeline);
    return &process;
  }

  void read_afresh(RecordedProcess& process, Pipeline& pipeline) {
    ProcessFollower::list_threads(process, processes_, os::monotonic_time());
    process.address_space.assume_reported(process.id, pipeline.modules);
  }

  RecordedProcess* process_of(const KernelRecord& record, Pipeline& pipeline) {
    if (static_cast<int32_t>(record.process) <= 0 || static_cast<int32_t>(record.thread) <= 0) return nullptr;
    if (record.kind == KernelRecord::Kind::kStart && record.process != record.parent_process) {
      const RecordedProcess* parent = processes_.find(record.parent_process);
      const std::string name = parent != nullptr ? parent->program.name : "";
      return &processes_.start_program(
          record.process, {.parent = record.parent_process, .name = name, .forked = true}, record.time);
    }
    RecordedProcess* process = processes_.find(record.process);
    return process != nullptr || record.kind == KernelRecord::Kind::kEnd
               ? process
               : add_running(record.process, pipeline);
  }

  void handle(const KernelRecord& record, RecordedProcess& process, Pipeline& pipeline) {
    switch (record.kind) {
      case KernelRecord::Kind::kSample: return on_sample(record, process, pipeline);
      case KernelRecord::Kind::kMapping:
        return process.address_space.map(process.id, record.mapping, pipeline.modules);
      case KernelRecord::Kind::kThreadName:
        return ProcessTable::rename_thread(process, record.thread, record.name);
      case KernelRecord::Kind::kExec:
        processes_.start_program(process.id, {.name = name_of_program(record, pipeline)}, record.time);
        return processes_.start_thread(process, record.thread, 0, record.name, record.time);
      case KernelRecord::Kind::kStart: {
        RecordedProcess* parent = processes_.find(record.parent_process);
        const bool is_known = parent != nullptr && parent->threads.contains(record.parent_thread);
        const std::string name = is_known ? parent->threads[record.parent_thread].name : process.program.name;
        return processes_.start_thread(process, record.thread, 0, name, record.time);
      }
      case KernelRecord::Kind::kEnd:
        processes_.end_thread(process, record.thread, std::nullopt, record.time);
        if (process.threads.empty()) processes_.end_process(process.id, record.time);
    }
  }

  // The kernel gives 15 letters of it.
  static std::string name_of_program(const KernelRecord& exec, Pipeline& pipeline) {
    const RecordedProcess* recorded = pipeline.processes.find(exec.process);
    return recorded != nullptr && recorded->program.name.starts_with(exec.name) ? recorded->program.name
                                                                                : exec.name;
  }

  // As the CPU samples have it, unless the recording's own table is at another program.
  static SharedThreadLabel label_of(ThreadId id, RecordedProcess& process, Pipeline& pipeline) {
    const RecordedThread& thread = ProcessTable::thread(process, id);
    RecordedProcess* recorded = pipeline.processes.find(process.id);
    const bool is_same =
        recorded != nullptr && recorded->threads.contains(id) && recorded->threads[id].name == thread.name;
    return is_same ? recorded->threads[id].label : thread.label;
  }

  void on_sample(const KernelRecord& record, RecordedProcess& process, Pipeline& pipeline) {
    const StackId stack = pipeline.resolver.resolve(capture_of(record, batch_, process));
    write(record.time, label_of(record.thread, process, pipeline), stack, period_, pipeline);
  }

  // The counters' events are all alike but for their type.
  void write(Nanos time, const SharedThreadLabel& thread, const StackId& stack, int64_t weight,
             Pipeline& pipeline) const {
    pipeline.stacks.with_keys(
        stack, LeafPlace::kInStack,
        [time, thread, weight, event = option_.event, &pipeline](const Stack&, const StackKeys& keys) {
          const PoolKey key = thread != nullptr ? thread->key(pipeline.writer) : PoolKey::kNull;
          pipeline.writer.write_as(event, time, events::PageFaultSample{key, keys.stack, weight});
        });
  }

  void count_loss(Pipeline& pipeline) {
    write(os::monotonic_time(), nullptr, pipeline.resolver.placeholder(kLostLabel),
          static_cast<int64_t>(batch_.lost_records) * period_, pipeline);
    tell_once(told_of_loss_,
              fmt::format("the recorder fell behind, and counts what it missed as {}", kLostLabel), pipeline);
    // Starts, ends and mappings may have been among them.
    std::vector<ProcessId> ended;
    for (auto& [id, process] : processes_.all()) {
      const bool has_ended = process.exit_watch == nullptr || process.exit_watch->has_exited();
      has_ended ? ended.push_back(id) : read_afresh(process, pipeline);
    }
    for (const ProcessId id : ended) processes_.end_process(id, os::monotonic_time());
  }

  void tell_once(bool& has_told, std::string_view what, Pipeline& pipeline) const {
    if (std::exchange(has_told, true)) return;
    pipeline.losses.write_problem(
        os::monotonic_time(), fmt::format("{0} came too fast: {1}. Take fewer samples, as with -e {0}={2}",
                                          option_.name, what, 10 * period_ + 1));
  }

  const CounterOption& option_;
  const int64_t period_;
  std::unique_ptr<os::KernelSampler> sampler_;
  os::KernelBatch batch_;
  ProcessTable processes_;
  // The recording's processes from this one on have yet to be looked at.
  uint64_t next_order_ = 0;
  bool told_of_loss_ = false;
  bool told_of_throttling_ = false;
};

Status check_counters(const Settings& settings) {
  for (const CounterOption& option : kCounterOptions) {
    if (!settings[option.event].enabled) continue;
    if (const auto opened = open_sampler(option, settings[option.event].limit); !opened)
      return Error{cannot_count(option, opened.error())};
  }
  return {};
}

CounterSource::CounterSource() = default;
CounterSource::~CounterSource() = default;

void CounterSource::detach() { streams_.clear(); }

Status CounterSource::prepare_launch(ProcessId process, const Settings& settings) {
  for (const CounterOption& option : kCounterOptions) {
    if (!settings[option.event].enabled) continue;
    auto stream = std::make_unique<Stream>(option, settings[option.event].limit);
    if (Status opened = stream->open(); !opened) return opened;
    if (Status followed = stream->follow_from_exec(process); !followed) return followed;
    streams_[option.event] = std::move(stream);
  }
  return {};
}

void CounterSource::configure(const Settings& wanted, Pipeline& pipeline) {
  for (const CounterOption& option : kCounterOptions) {
    const EventSetting& setting = wanted[option.event];
    if (setting.enabled && streams_.contains(option.event) &&
        streams_[option.event]->period() == setting.limit)
      continue;
    streams_.erase(option.event);
    if (!setting.enabled) continue;
    auto stream = std::make_unique<Stream>(option, setting.limit);
    if (const Status opened = stream->open(); !opened) {
      problems_.push_back(opened.error().message);
      continue;
    }
    stream->adopt_processes(pipeline, problems_);
    streams_[option.event] = std::move(stream);
  }
}

void CounterSource::add_waits(os::WaitSet& waits) const {
  if (!streams_.empty()) waits.wake_by(next_round_);
}

void CounterSource::collect(Pipeline& pipeline, bool) {
  if (streams_.empty() && problems_.empty()) return;
  const Nanos now = os::monotonic_time();
  next_round_ = now + kCounterPause;
  for (auto entry = streams_.begin(); entry != streams_.end();) {
    const Status going_on = entry->second->collect(pipeline);
    going_on ? entry->second->adopt_processes(pipeline, problems_)
             : problems_.push_back(going_on.error().message);
    entry = going_on ? std::next(entry) : streams_.erase(entry);
  }
  for (std::string& problem : std::exchange(problems_, {}))
    pipeline.losses.write_problem(now, std::move(problem));
}

}  // namespace nfr::jfr
