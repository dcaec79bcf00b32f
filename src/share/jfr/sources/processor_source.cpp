#include "jfr/sources/processor_source.hpp"

#include "jfr/process/census.hpp"
#include "jfr/process/checked_files.hpp"
#include "jfr/process/placement_finder.hpp"
#include "jfr/process/process_follower.hpp"
#include "jfr/process/process_titles.hpp"
#include "jfr/sources/kernel_capture.hpp"
#include "jfr/sources/sample_quota.hpp"
#include "runtime/machine/clock.hpp"
#include "runtime/process/inspection.hpp"

namespace nfr::jfr {
namespace {

class ProcessorSource final : public SampleSource {
 public:
  explicit ProcessorSource(std::shared_ptr<os::ProcessSet> set) : set_(std::move(set)) {}

  SourceKind kind() const override { return SourceKind::kKernel; }

  void set_interval(Nanos interval, Pipeline& pipeline) override {
    if (interval == interval_) return;
    if (sampler_ != nullptr) take_records(pipeline);
    sampler_.reset();
    interval_ = interval;
    if (interval != 0) open(pipeline);
  }

  void prepare_for_fork(Pipeline& pipeline) override { set_interval(0, pipeline); }
  void add_waits(os::WaitSet& waits) const override { waits.wake_by(next_round_); }

  void collect(Pipeline& pipeline, bool urgent) override {
    const Nanos now = os::monotonic_time();
    // It is content to come round with whatever else wakes the loop.
    const Nanos period = is_thrifty() ? kThriftyRoundPeriod : kRoundPeriod;
    if (!urgent && now < next_round_ - period / 2) return;
    next_round_ = now + period;
    if (sampler_ == nullptr && interval_ != 0 && now >= next_opening_) open(pipeline);
    if (!problem_.empty()) pipeline.losses.write_problem(now, std::exchange(problem_, ""));
    if (sampler_ == nullptr) return;
    take_records(pipeline);
    forget_ended(now - kAfterlife, pipeline);
    if (now >= next_sweep_) sweep(now, pipeline);
    if (batch_.lacks_processor) open(pipeline);
  }

 private:
  // Of a process that is in the table.
  struct Sampled {
    // Of its entry in the census.
    uint64_t version = 0;
    uint64_t control_group = 0;
    Nanos last_sample = 0;
    uint64_t samples = 0;
    Nanos next_command_line = 0;
  };

  static constexpr Nanos kRoundPeriod = 250 * kMillisecond;
  static constexpr Nanos kThriftyRoundPeriod = 1100 * kMillisecond;
  static constexpr Nanos kReopeningPeriod = 5 * kSecond;
  // A thread frees its memory after the kernel has reported its end.
  static constexpr Nanos kAfterlife = kSecond;
  static constexpr Nanos kSweepPeriod = 30 * kSecond;
  static constexpr Nanos kTimeInTable = kMinute;
  static constexpr uint64_t kSamplesForCommandLine = 4;
  static constexpr const char* kUnknownProgram = "[unknown]";

  // Whoever samples seldom wants it cheap, and most processes then get only a sample or two.
  bool is_thrifty() const { return interval_ >= 40 * kMillisecond; }

  // The kernel reports only what changes, so the rest is read once the reports have begun.
  void open(Pipeline& pipeline) {
    sampler_.reset();
    next_opening_ = os::monotonic_time() + kReopeningPeriod;
    if (set_->has_exact_times()) quota_.emplace(interval_, set_->cpu_times().total());
    Result<std::unique_ptr<os::ProcessorSampler>> opened = set_->open_sampler(interval_);
    if (!opened) {
      problem_ = "the kernel source cannot sample: " + opened.error().with_remedy();
      return;
    }
    sampler_ = std::move(*opened);
    while (!sampled_.empty()) leave_table(sampled_.begin()->first, os::monotonic_time(), pipeline);
    census_ = Census(read_census_entry);
    for (const ProcessId id : set_->members()) census_.look_up(id);
    next_sweep_ = os::monotonic_time() + kSweepPeriod;
  }

  // One without them has been freed already, or is outside the recorder's namespace.
  static bool has_ids(const os::KernelRecord& record) {
    return static_cast<int32_t>(record.process) > 0 && static_cast<int32_t>(record.thread) > 0;
  }

  void take_records(Pipeline& pipeline) {
    sampler_->take(batch_);
    const auto samples = std::ranges::count_if(batch_.records, [](const os::KernelRecord& record) {
      return record.kind == os::KernelRecord::Kind::kSample && has_ids(record);
    });
    if (quota_ && samples > 0) quota_->begin_batch(samples, set_->cpu_times().total());
    last_execs_.clear();
    for (const os::KernelRecord& record : batch_.records) {
      if (record.kind == os::KernelRecord::Kind::kExec) last_execs_[record.process] = record.time;
    }
    for (const os::KernelRecord& record : batch_.records) handle(record, pipeline);
    const Nanos now = os::monotonic_time();
    if (batch_.throttled_samples > 0)
      pipeline.losses.write_loss(now, {0, batch_.throttled_samples}, batch_.throttling_reason);
    if (batch_.lost_records == 0) return;
    pipeline.losses.write_loss(now, {0, batch_.lost_records},
                               "the recorder fell behind and the kernel's ring was full");
    census_.distrust_all();
  }

  void handle(const os::KernelRecord& record, Pipeline& pipeline) {
    using enum os::KernelRecord::Kind;
    if (record.kind == kSample && record.process == 0 && record.stack_size > 0 &&
        !std::exchange(has_met_outsider_, true))
      problem_ = "some processes are outside nfr's pid namespace, so their CPU time counts as unsampled";
    if (!has_ids(record)) return;
    if (record.kind == kSample)
      return !quota_ || quota_->admits_next() ? on_sample(record, pipeline) : void();
    if (record.kind == kStart && record.process != record.parent_process)
      leave_table(record.process, record.time, pipeline);
    census_.apply(record);
    RecordedProcess* process = current(record.process, pipeline);
    if (process == nullptr) return;
    if (record.kind == kMapping) process->address_space.map(process->id, record.mapping, pipeline.modules);
    // Its next sample names it anew.
    if (record.kind == kThreadName || record.kind == kStart) process->threads.erase(record.thread);
  }

  // Null unless the table has it, with the program that it runs now.
  RecordedProcess* current(ProcessId id, Pipeline& pipeline) {
    const auto sampled = sampled_.find(id);
    const Census::Entry* entry = sampled != sampled_.end() ? census_.find(id) : nullptr;
    return entry != nullptr && entry->version == sampled->second.version ? pipeline.processes.find(id)
                                                                         : nullptr;
  }

  // Then the system tells of its next program by now.
  bool will_exec(const os::KernelRecord& sample) const {
    const auto exec = last_execs_.find(sample.process);
    return exec != last_execs_.end() && exec->second > sample.time;
  }

  RecordedProcess& enter_table(const os::KernelRecord& sample, const Census::Entry& entry,
                               Pipeline& pipeline) {
    const ProcessId id = sample.process;
    const bool has_moved_on = will_exec(sample);
    Result<ProgramStart> program = has_moved_on || is_thrifty() ? Error{} : describe_program(id);
    if (!program || (program->name != entry.name && !entry.mappings->empty()))
      program = ProgramStart{entry.parent, entry.name, "", entry.name};
    program->forked = entry.is_fork;
    // One that comes back after a pause has not started again.
    const bool is_new = entry.started != 0 && sample.time - entry.started < kTimeInTable;
    if (!is_new) leave_table(id, sample.time, pipeline);
    RecordedProcess& process = is_new
                                   ? pipeline.processes.start_program(id, std::move(*program), entry.started)
                                   : pipeline.processes.add_process(id, std::move(*program));
    // Only the whole scope's time is read, so none of what is unsampled can be traced to it.
    process.has_told_its_cpu = true;
    process.address_space = {};
    if (const RecordedProcess* parent = current(entry.parent, pipeline);
        parent != nullptr && census_.find(entry.parent)->mappings == entry.mappings) {
      process.address_space = parent->address_space;
    } else if (!has_moved_on || entry.read_at < sample.time) {
      map_all(process, entry, {sample.control_group, entry.mapped_by}, pipeline.modules);
    }
    sampled_[id] = {entry.version, UINT64_MAX};
    return process;
  }

  // A process that is gone is taken to have had the root of an ancestor. The rights stay its own.
  void map_all(RecordedProcess& process, const Census::Entry& entry, const CheckedFiles::Mapper& mapper,
               ModuleCache& cache) {
    ModuleCache::Files files;
    ModuleCache::Files in_other_root;
    const auto find = [&](const os::CodeMapping& mapping) {
      if (const auto known = checked_files_.find(mapper, mapping)) return ModuleCache::place(known, mapping);
      const Nanos time = os::monotonic_time();
      if (files == nullptr) files = process.address_space.files_of(process.id);
      std::optional<MappedModule> mapped = cache.find(files, mapping);
      if (mapped && !files->is_gone()) checked_files_.add(mapper, mapping, mapped->module, time);
      if (mapped || !files->is_gone()) return mapped;
      if (const ProcessId ancestor = in_other_root == nullptr ? living_ancestor(entry) : 0)
        in_other_root = os::files_of(ancestor, files.get());
      return in_other_root != nullptr ? cache.find(in_other_root, mapping) : mapped;
    };
    for (const os::CodeMapping& mapping : *entry.mappings)
      process.address_space.place(process.id, mapping, mapping.path.empty() ? std::nullopt : find(mapping));
  }

  ProcessId living_ancestor(const Census::Entry& entry) const {
    constexpr int kMaxGenerations = 8;
    ProcessId id = entry.parent;
    for (int generation = 0; generation < kMaxGenerations && id != 0 && !os::cpu_clock(id); generation++) {
      const Census::Entry* ancestor = census_.find(id);
      id = ancestor != nullptr ? ancestor->parent : 0;
    }
    return id;
  }

  void leave_table(ProcessId id, Nanos time, Pipeline& pipeline) {
    if (sampled_.erase(id) > 0) pipeline.processes.end_process(id, time);
  }

  // With its place, and the name of the sample's thread.
  RecordedProcess& process_of(const os::KernelRecord& sample, Pipeline& pipeline) {
    const Census::Entry* known = census_.look_up(sample.process);
    const Census::Entry& entry = known != nullptr ? *known : unknown_;
    RecordedProcess* process = current(sample.process, pipeline);
    if (process == nullptr) process = &enter_table(sample, entry, pipeline);
    Sampled& sampled = sampled_[process->id];
    sampled.last_sample = sample.time;
    if (++sampled.samples >= (is_thrifty() ? kSamplesForCommandLine : 1) &&
        sample.time >= sampled.next_command_line && !will_exec(sample)) {
      // A process usually takes its title just after it starts.
      sampled.next_command_line =
          sample.time + std::clamp(sample.time - entry.started, kRoundPeriod, kTimeInTable / 4);
      read_command_line(*process, pipeline.writer, sample.time);
    }
    if (std::exchange(sampled.control_group, sample.control_group) != sample.control_group) {
      process->placement =
          placements_.find(set_->control_group_of_sample(sample.control_group, process->id), process->id);
      process->threads.clear();
    }
    if (!process->threads.contains(sample.thread)) {
      const auto thread = entry.threads.find(sample.thread);
      std::string name = thread != entry.threads.end() ? thread->second.name : "";
      if (name.empty()) name = os::thread_name(process->id, sample.thread);
      ProcessTable::rename_thread(*process, sample.thread, name.empty() ? entry.name : name);
    }
    return *process;
  }

  void on_sample(const os::KernelRecord& record, Pipeline& pipeline) {
    RecordedProcess& process = process_of(record, pipeline);
    const Capture capture = capture_of(record, batch_, process);
    const StackId stack = pipeline.resolver.resolve(capture);
    if (!stack->reaches_root) uncoverer_.uncover(capture);
    pipeline.samples.write(process, record.thread, record.time, interval_, stack);
  }

  void forget_ended(Nanos before, Pipeline& pipeline) {
    census_.forget_ended(before, [&](ProcessId id, ThreadId thread, Nanos time) {
      if (census_.find(id) == nullptr) return leave_table(id, time, pipeline);
      if (RecordedProcess* process = pipeline.processes.find(id)) process->threads.erase(thread);
    });
  }

  void sweep(Nanos now, Pipeline& pipeline) {
    next_sweep_ = now + kSweepPeriod;
    census_.keep_only(set_->members());
    std::vector<std::pair<ProcessId, Nanos>> idle;
    for (const auto& [id, sampled] : sampled_) {
      if (now - sampled.last_sample > kTimeInTable) idle.emplace_back(id, sampled.last_sample);
    }
    for (const auto& [id, last_sample] : idle) leave_table(id, last_sample, pipeline);
  }

  const std::shared_ptr<os::ProcessSet> set_;
  Nanos interval_ = 0;
  std::unique_ptr<os::ProcessorSampler> sampler_;
  std::optional<SampleQuota> quota_;
  os::KernelBatch batch_;
  // Of the batch.
  HashMap<uint64_t, Nanos> last_execs_;
  Census census_{read_census_entry};
  const Census::Entry unknown_{.name = kUnknownProgram};
  std::map<ProcessId, Sampled> sampled_;
  PlacementFinder placements_;
  CheckedFiles checked_files_;
  Nanos next_round_ = 0;
  Nanos next_opening_ = 0;
  Nanos next_sweep_ = 0;
  StackUncoverer uncoverer_;
  bool has_met_outsider_ = false;
  // To be recorded.
  std::string problem_;
};

}  // namespace

Result<std::unique_ptr<SampleSource>> make_processor_source(std::shared_ptr<os::ProcessSet> set,
                                                            Nanos interval) {
  // Only tried: its samples would wait for a recording that may never start.
  if (const auto tried = set->open_sampler(interval != 0 ? interval : kSecond); !tried) return tried.error();
  return std::make_unique<ProcessorSource>(std::move(set));
}

}  // namespace nfr::jfr
