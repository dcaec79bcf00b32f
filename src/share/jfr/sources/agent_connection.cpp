#include "jfr/sources/agent_connection.hpp"

#include <thread>

#include "runtime/host/background.hpp"
#include "runtime/machine/clock.hpp"
#include "runtime/process/clock_offset.hpp"
#include "runtime/process/inspection.hpp"
#include "symbols/go_table.hpp"
#include "utilities/text.hpp"

namespace nfr::jfr {
namespace {

constexpr size_t kMaxThreads = 1 << 17;
constexpr size_t kMaxPathLength = 4096;
// Bounds the events that one record can cause.
constexpr Nanos kMaxIntervalsInSample = 1000000;

std::string_view name_in(const char (&name)[kThreadNameSize]) {
  return c_string(as_bytes({name, sizeof name}));
}

// Copies the record out of the ring, where it could change after being checked.
template <typename Record, typename Handle>
bool with_record(ByteSpan bytes, Handle handle) {
  ByteReader in(bytes);
  const auto record = in.native<Record>();
  return in.ok() && handle(record, in.rest());
}

bool is_cpu_time(Nanos time) { return time >= 0 && time < 10000 * kDay; }

// How far the process's clock is ahead of the recorder's, given what it showed as the agent started.
Nanos clock_offset_by_start(ProcessId process, Nanos start) {
  constexpr Nanos kUsualDelay = 20 * kMillisecond;
  constexpr Nanos kMaxDelay = 10 * kSecond;
  const Nanos delay = os::monotonic_time() - std::clamp<Nanos>(start, 0, kForever / 2);
  if (delay >= 0 && delay < kUsualDelay) return 0;
  static const Nanos own = os::clock_offset_of(os::own_process_id()).value_or(0);
  if (const Result<Nanos> offset = os::clock_offset_of(process)) return *offset - own;
  return delay < 0 || delay > kMaxDelay ? -delay : 0;
}

// The recorder's id for the parent of a process in a container; 0 if it is not known.
ProcessId outer_parent(ProcessId process, ProcessId inner_parent, const ProcessTable& table) {
  if (const Result<ProcessId> parent = os::parent_of(process)) return *parent;
  for (const auto& [id, other] : table.all()) {
    if (other.thread_ids.differ() && other.thread_ids.inner_process() == inner_parent) return id;
  }
  return 0;
}

}  // namespace

AgentConnection::AgentConnection(std::unique_ptr<os::AgentMemory> memory, RingReader ring,
                                 os::SignalTimers* timers, HookContext& hooks)
    : memory_(std::move(memory)), ring_(ring), timers_(timers, ring_), files_(memory_->files()) {
  memory_->tie_lifeline(offsetof(RingControl, lifeline));
  if (!ring_.heap_slots().empty()) hooks_.emplace(ring_, static_cast<CaptureReader&>(*this), hooks);
}

void AgentConnection::apply_hook_settings() {
  if (hooks_) hooks_->apply_settings();
}

void AgentConnection::write_heap(Pipeline& pipeline) {
  RecordedProcess* process = pipeline.processes.find(memory_->process());
  if (hooks_ && started_ && process != nullptr) hooks_->write_heap(*process, "", pipeline);
}

void AgentConnection::write_last_heap(Pipeline& pipeline, bool has_run_another_program) {
  RecordedProcess* process = pipeline.processes.find(memory_->process());
  if (!hooks_ || !started_ || process == nullptr) return;
  const bool is_exec = has_run_another_program || process->has_announced_exec;
  hooks_->write_heap(*process, !end_.empty() ? end_ : is_exec ? "exec" : "killed", pipeline);
  hooks_->end_heap(has_forked_);
}

std::optional<ChildRun> AgentConnection::run_so_far() const {
  const bool is_fork = kind_ == kForkBeforeExec;
  const bool ends_as_usual = is_fork ? has_announced_exec_ : end_ == "exit";
  // A shell has a few such forks among the others. A server has only those, and they must keep their agents.
  if (is_fork && end_ == "exit" && cpu_at_end_ < BriefChildLedger::kLongRun) return std::nullopt;
  // Before an exec, only the samples tell of the time. One of those can fall into the shortest run.
  const Nanos cpu = is_fork && ends_as_usual ? std::max<Nanos>(claimed_cpu_ - interval_, 0) : cpu_at_end_;
  return ChildRun{kind_, std::string(base_name(executable_)), cpu,
                  is_eventful_ || has_forked_ || !ends_as_usual};
}

void AgentConnection::set_interval(Nanos interval) {
  if (is_muted_) interval = 0;
  if (std::exchange(interval_, interval) != interval) timers_.stop_all();
  ring_.set_interval(interval);
}

Nanos AgentConnection::plausible(Nanos time) const {
  return std::clamp(std::clamp<Nanos>(time, 0, kForever / 2) - clock_offset_, start_time_,
                    os::monotonic_time());
}

const ModuleCache::Files& AgentConnection::files() {
  if (!std::exchange(has_fresh_files_, true)) files_ = os::files_of(memory_->process(), files_.get());
  return files_;
}

// It may be gone by the time that its last records are read.
void AgentConnection::notice_lost_privileges(Nanos now) {
  if (!files_->is_privileged() || now < next_rights_check_) return;
  next_rights_check_ = now + kSecond;
  if (rights_gate_.is_outdated(memory_->process())) files();
}

double AgentConnection::drain(Pipeline& pipeline, RingReader::Writers writers) {
  timers_.obey_agent();
  if (const RecordedProcess* known = pipeline.processes.find(memory_->process());
      known != nullptr && known->cover && !std::exchange(is_muted_, true))
    set_interval(0);
  has_fresh_files_ = false;
  uint64_t refused_bytes = 0;
  const double fullness = ring_.drain(
      [&](RecordKind kind, ByteSpan bytes) {
        refused_bytes += handle(kind, bytes, pipeline) ? 0 : bytes.size() + sizeof(RecordHeader);
      },
      writers);

  const Nanos now = os::monotonic_time();
  RecordedProcess* process = pipeline.processes.find(memory_->process());
  if (process != nullptr) pipeline.processes.notice_modules(*process, now);
  if (process != nullptr && writers == RingReader::Writers::kRunning)
    timers_.update(*process, interval_, pipeline);
  notice_lost_privileges(now);

  if (hooks_) hooks_->report_losses(pipeline);
  const RingLoss loss = ring_.take_loss();
  if (is_muted_) return fullness;
  if (process != nullptr) process->lost_cpu += std::clamp(loss.cpu_time, Nanos{0}, kDay);
  lost_cpu_remainder_ += loss.cpu_time;
  const Nanos lost_samples = interval_ > 0 ? lost_cpu_remainder_ / interval_ : 0;
  lost_cpu_remainder_ -= lost_samples * interval_;
  const bool damaged = loss.damaged || refused_bytes > 0;
  if (damaged) ring_.set_interval(interval_);
  if (damaged) apply_hook_settings();
  if (damaged || loss.bytes > 0 || lost_samples > 0) {
    pipeline.losses.write_loss(now, {loss.bytes + refused_bytes, static_cast<uint64_t>(lost_samples)},
                               damaged             ? "the program overwrote the agent's ring"
                               : loss.cpu_time > 0 ? "the recorder fell behind and the ring was full"
                                                   : "a record was cut short or found no room");
  }
  return fullness;
}

bool AgentConnection::handle(RecordKind kind, ByteSpan bytes, Pipeline& pipeline) {
  if (!started_) {
    return kind == RecordKind::kProcessStart &&
           with_record<ProcessStartRecord>(bytes, [&](const auto& record, ByteSpan text) {
             return on_process_start(record, text, pipeline);
           });
  }
  RecordedProcess* process = pipeline.processes.find(memory_->process());
  if (process == nullptr || process->threads.size() > kMaxThreads) return false;
  return handle_fate(kind, bytes, *process, pipeline) || chains_.handle(kind, bytes, *process, pipeline) ||
         (hooks_ && hooks_->handle(kind, bytes, *process, pipeline)) || is_muted_ ||
         handle_activity(kind, bytes, *process, pipeline);
}

bool AgentConnection::handle_fate(RecordKind kind, ByteSpan bytes, RecordedProcess& process,
                                  Pipeline& pipeline) {
  switch (kind) {
    case RecordKind::kCrash:
      return with_record<CrashRecord>(bytes, [&](const auto& record, ByteSpan stack) {
        end_ = "crash";
        pipeline.samples.write_crash(process, process.thread_ids.outer(record.capture.thread),
                                     plausible(record.capture.time),
                                     {record.signal, record.code, record.address},
                                     resolve(record.capture, stack, Start::kInterrupted, process, pipeline));
        return true;
      });
    case RecordKind::kFork:
      return with_record<ForkRecord>(bytes, [&](const auto& record, ByteSpan) {
        has_forked_ = true;
        Scope::announce_child(process, plausible(record.time));
        return true;
      });
    case RecordKind::kProcessEnd:
      return with_record<ProcessEndRecord>(bytes, [&](const auto& record, ByteSpan) {
        if (!is_cpu_time(record.cpu_time)) return false;
        process.known_cpu = std::max(process.known_cpu, record.cpu_time);
        process.has_told_its_cpu = true;
        cpu_at_end_ = record.cpu_time;
        end_ = "exit";
        return true;
      });
    case RecordKind::kExit:
      return with_record<ExitRecord>(bytes, [&](const auto& record, ByteSpan) {
        std::optional<int> status;
        if (record.status != ExitRecord::kUnknownStatus) status = static_cast<uint8_t>(record.status);
        end_ = "exit";
        pipeline.scope.announce_exit(process, status);
        return true;
      });
    default: return false;
  }
}

bool AgentConnection::handle_activity(RecordKind kind, ByteSpan bytes, RecordedProcess& process,
                                      Pipeline& pipeline) {
  ThreadIds& ids = process.thread_ids;
  switch (kind) {
    case RecordKind::kSample:
      return with_record<SampleRecord>(bytes, [&](const auto& record, ByteSpan stack) {
        return on_sample(record, stack, process, pipeline);
      });
    case RecordKind::kModule:
      return with_record<ModuleRecord>(bytes, [&](const auto& record, ByteSpan rest) {
        return on_module(record, rest, process, pipeline);
      });
    case RecordKind::kExec:
      return with_record<ExecRecord>(bytes, [&](const auto& record, ByteSpan) {
        (record.is_own != 0 ? has_announced_exec_ : is_eventful_) = true;
        if (record.is_own != 0) {
          process.has_announced_exec = true;
          pipeline.unsampled.before_exec(process);
        }
        if (const std::string_view name = name_in(record.static_name); !name.empty())
          pipeline.unsampled.count_unmeasured(std::string(name));
        return true;
      });
    case RecordKind::kModuleUnloaded:
      return with_record<ModuleUnloadedRecord>(bytes, [&](const auto& record, ByteSpan) {
        process.address_space.unload(record.dynamic_section);
        return true;
      });
    case RecordKind::kThreadStart:
      return with_record<ThreadStartRecord>(bytes, [&](const auto& record, ByteSpan) {
        is_eventful_ = is_eventful_ || record.parent != 0;
        ids.forget(record.thread);
        const ThreadId thread = ids.outer(record.thread);
        timers_.forget(thread);
        pipeline.processes.start_thread(process, thread, ids.outer(record.parent), name_in(record.name),
                                        plausible(record.time));
        return true;
      });
    case RecordKind::kThreadName:
      return with_record<ThreadNameRecord>(bytes, [&](const auto& record, ByteSpan) {
        ProcessTable::rename_thread(process, ids.outer(record.thread), name_in(record.name));
        return true;
      });
    case RecordKind::kThreadEnd:
      return with_record<ThreadEndRecord>(bytes, [&](const auto& record, ByteSpan) {
        if (!is_cpu_time(record.user_time) || !is_cpu_time(record.system_time)) return false;
        const ThreadId thread = ids.outer(record.thread);
        stacks_.forget(record.thread);
        timers_.forget(thread);
        pipeline.processes.end_thread(process, thread, CpuTimes{record.user_time, record.system_time},
                                      plausible(record.time));
        return true;
      });
    default: return false;
  }
}

bool AgentConnection::on_process_start(const ProcessStartRecord& record, ByteSpan text, Pipeline& pipeline) {
  const std::string copy(as_text(slice(text, 0, record.text_size)));
  ByteReader in(as_bytes(copy));
  executable_ = in.c_string();
  directory_ = in.c_string();
  if (!in.ok()) return false;
  std::vector<std::string> arguments;
  while (!in.at_end()) arguments.emplace_back(in.c_string());
  const ProcessId id = memory_->process();
  clock_offset_ = clock_offset_by_start(id, record.time);
  start_time_ = plausible(record.time);
  started_ = true;
  kind_ = record.kind;
  if (hooks_) hooks_->on_process_start(start_time_, clock_offset_);
  const ThreadIds ids(id, record.process);
  if (RecordedProcess* covered = is_muted_ ? pipeline.processes.find(id) : nullptr) {
    covered->thread_ids = ids;
    return true;
  }
  RecordedProcess& process = pipeline.processes.start_program(
      id,
      {ids.differ() ? outer_parent(id, record.parent, pipeline.processes) : record.parent,
       std::string(base_name(executable_)), directory_,
       arguments.empty() ? executable_ : shell_quote(arguments), record.forked != 0},
      start_time_);
  process.thread_ids = ids;
  process.has_agent = true;
  process.address_space.expect_agent(files_);
  return true;
}

bool AgentConnection::on_module(const ModuleRecord& record, ByteSpan rest, RecordedProcess& process,
                                Pipeline& pipeline) {
  if (rest.size() <= ModuleRecord::kHeadSize) return false;
  const std::string head(as_text(rest.first(record.has_head != 0 ? ModuleRecord::kHeadSize : 0)));
  std::string path(c_string(rest.subspan(ModuleRecord::kHeadSize)).substr(0, kMaxPathLength));
  const bool is_executable = path.empty();
  if (is_executable) path = executable_;
  if (!path.starts_with('/') && path.find('/') != std::string::npos) {
    path = directory_ + "/" + (path.starts_with("./") ? path.substr(2) : path);
  }

  const auto module =
      pipeline.modules.find(files(), {path, record.bias, record.dynamic_section, as_bytes(head)});
  if (module == nullptr) return true;
  process.address_space.load(MappedModule(module, record.bias), record.is_permanent != 0);
  if (hooks_ && record.is_permanent != 0) hooks_->on_module(*module, process, pipeline);
  if (is_executable && is_go_program(module->elf()))
    process.agent_obstacle = "Go takes the agent's signal for itself";
  return true;
}

StackId AgentConnection::resolve(const CapturedStack& captured, ByteSpan stack, Start start,
                                 RecordedProcess& process, Pipeline& pipeline) {
  const Chain chain = chains_.take(captured.thread, captured.chain, process, pipeline);
  const bool is_settled = captured.modules != ModuleKnowledge::kUnsettled;
  StackSample sample{captured.top, captured.stack_address, stacks_.restore(captured, stack)};
  sample.other_address = static_cast<Address>(captured.chain.gap.end);
  sample.other_stack = slice(stack, captured.stack_size, captured.outer_size);
  return pipeline.resolver.resolve({process,
                                    process.thread_ids.outer(captured.thread),
                                    plausible(captured.time),
                                    sample,
                                    is_muted_    ? ModuleReports::kMappings
                                    : is_settled ? ModuleReports::kLoaderList
                                                 : ModuleReports::kUnsettled,
                                    {},
                                    false,
                                    start != Start::kInterrupted,
                                    start == Start::kInAllocator,
                                    &chain});
}

bool AgentConnection::on_sample(const SampleRecord& record, ByteSpan stack, RecordedProcess& process,
                                Pipeline& pipeline) {
  // No process uses more CPU than all processors give, beyond its threads' first intervals.
  static const Nanos processors = std::max(1U, std::thread::hardware_concurrency());
  const Nanos time = plausible(record.capture.time);
  const Nanos lifetime = time - start_time_ + interval_;
  if (record.capture.stack_size > stack.size() || record.weight < 0 || record.weight > kDay ||
      record.origin > SampleOrigin::kRecorderTimer)
    return false;
  if (interval_ == 0) {
    stacks_.restore(record.capture, stack);
    return true;
  }
  if (record.weight / interval_ > kMaxIntervalsInSample || record.weight > lifetime + kSecond) return false;
  if (claimed_cpu_ / (2 * processors) > lifetime + kMinute) return false;
  const ThreadId id = process.thread_ids.outer(record.capture.thread);
  const auto [weight, stackless] = timers_.weigh(id, record.origin, time, record.weight, interval_);
  claimed_cpu_ += weight + stackless;
  if (weight > 0) {
    pipeline.samples.write(process, id, time, weight,
                           resolve(record.capture, stack, Start::kInterrupted, process, pipeline));
  } else {
    stacks_.restore(record.capture, stack);
  }
  if (stackless > 0) {
    RecordedThread& thread = ProcessTable::thread(process, id);
    pipeline.samples.write_system_time(process, thread, time, stackless,
                                       pipeline.resolver.placeholder(kSystemTimeLabel, thread.root));
  }
  return true;
}

}  // namespace nfr::jfr
