#include "jfr/process/process_table.hpp"

#include "runtime/machine/clock.hpp"
#include "runtime/process/inspection.hpp"
#include "utilities/log.hpp"
#include "utilities/text.hpp"

namespace nfr::jfr {
namespace {

// Over less time, the split into user and system time is mostly noise.
constexpr Nanos kShortestLoadPeriod = 200 * kMillisecond;
// A child that takes longer to call has failed to.
constexpr Nanos kLongestFork = 300 * kMillisecond;

}  // namespace

bool ActivityGate::is_outdated(ProcessId process) {
  // The system can take memory from a process that does not run.
  constexpr Nanos kLongest = 20 * kSecond;
  const Nanos cpu = os::cpu_clock(process).value_or(-1);
  const Nanos now = os::monotonic_time();
  if (cpu >= 0 && cpu == cpu_ && now - time_ < kLongest) return false;
  cpu_ = cpu;
  time_ = now;
  return true;
}

RecordedProcess* ProcessTable::find(ProcessId id) {
  const auto found = processes_.find(id);
  return found == processes_.end() ? nullptr : &found->second;
}

RecordedProcess& ProcessTable::add_process(ProcessId id) {
  NFR_ASSERT(!processes_.contains(id));
  RecordedProcess& process = processes_[id];
  process.id = id;
  process.order = processes_added_++;
  if (auto watch = os::watch_exit(id)) process.exit_watch = std::move(*watch);
  return process;
}

void ProcessTable::add_root(ProcessId id, ProgramStart program) {
  root_ = id;
  has_root_ = true;
  add_process(id).program = std::move(program);
}

RecordedProcess& ProcessTable::start_program(ProcessId id, ProgramStart program, Nanos time) {
  if (program.forked) end_process(id, time);
  if (RecordedProcess* parent = find(program.parent); parent != nullptr && program.forked)
    parent->children_unheard--;
  RecordedProcess& process = find(id) != nullptr ? *find(id) : add_process(id);
  while (!process.threads.empty()) end_thread(process, process.threads.begin()->first, std::nullopt, time);
  process.modules = nullptr;
  process.generated_code = {};
  process.has_agent = false;
  log_debug("process {}, child of {}, {} {}", id, program.parent, program.forked ? "is a fork of" : "runs",
            program.name);
  process.program = std::move(program);
  writer_.write(time, events::ProcessStart{.pid = id,
                                           .directory = process.program.directory,
                                           .command = process.program.command,
                                           .parent_pid = process.program.parent,
                                           .forked = process.program.forked});
  return process;
}

void ProcessTable::end_process(ProcessId id, Nanos time) {
  RecordedProcess* process = find(id);
  if (process == nullptr) return;
  // Until its parent has waited for it, its counters and its first thread's can still be read.
  const bool is_readable = refresh_times(*process);
  while (!process->threads.empty()) {
    const RecordedThread& thread = process->threads.begin()->second;
    const bool worth_asking = is_readable && thread.id == id && thread.sampled_since_report;
    const Result<CpuTimes> times = worth_asking ? counters_.thread_times(id, thread.id) : Error{};
    end_thread(*process, thread.id, times ? std::optional(*times) : std::nullopt, time);
  }
  expect_children_of(*process);
  ended_own_ = ended_own_ + process->times.own;
  if (is_root(*process)) {
    last_ended_root_ = process->times.own + process->times.children;
    if (!root_end_) root_end_ = process->exit_watch ? process->exit_watch->how_it_ended() : os::ProgramEnd{};
    has_root_ = false;
  }
  log_debug("process {} has ended after {} ns of CPU", id, process->times.own.total());
  processes_.erase(id);
}

void ProcessTable::set_root_usage(ResourceUsage usage) {
  last_ended_root_ = usage.cpu;
  peak_resident_ = std::max(peak_resident_, usage.peak_resident);
}

void ProcessTable::announce_child(RecordedProcess& process, Nanos time) {
  process.children_unheard++;
  process.last_fork = time;
}

void ProcessTable::expect_children_of(const RecordedProcess& process) {
  if (process.children_unheard > 0)
    child_expected_until_ = std::max(child_expected_until_, process.last_fork + kLongestFork);
}

void ProcessTable::promote_oldest() {
  NFR_ASSERT(!has_root_ && !processes_.empty());
  const auto oldest =
      std::ranges::min_element(processes_, {}, [](const auto& entry) { return entry.second.order; });
  root_ = oldest->first;
  has_root_ = true;
  root_end_.reset();
  ended_roots_ = ended_roots_ + std::exchange(last_ended_root_, {});
}

os::ResidentSet ProcessTable::read_resident_set() {
  uint64_t size = 0;
  for (auto& [id, process] : processes_) {
    if (process.resident_gate.is_outdated(id)) process.resident = os::resident_set(id).value_or({});
    size += process.resident.size;
    peak_resident_ = std::max({peak_resident_, process.resident.peak, size});
  }
  return {size, peak_resident_};
}

void ProcessTable::announce_exit(const RecordedProcess& process, std::optional<int> status) {
  expect_children_of(process);
  if (is_root(process)) root_end_ = os::ProgramEnd{.exit_status = status, .called_exit = true};
}

RecordedThread& ProcessTable::thread(RecordedProcess& process, ThreadId id) {
  const auto [entry, is_new] = process.threads.try_emplace(id);
  if (is_new) {
    entry->second = {.id = id, .name = process.program.name};
    process.thread_changes++;
  }
  return entry->second;
}

PoolKey ProcessTable::key_of(const RecordedProcess& process, RecordedThread& thread) {
  if (std::exchange(thread.key_chunk, writer_.chunk_number()) != writer_.chunk_number()) {
    Constants& constants = writer_.constants();
    thread.key = constants.thread(thread.name, thread.id, constants.process(process.program.name, process.id),
                                  process.id);
  }
  return thread.key;
}

void ProcessTable::start_thread(RecordedProcess& process, ThreadId id, ThreadId parent, std::string_view name,
                                Nanos time) {
  if (process.threads.contains(id) && process.threads[id].started != 0)
    end_thread(process, id, std::nullopt, time);
  // Its creator may have named it before it ran.
  if (!process.threads.contains(id)) rename_thread(process, id, name);
  RecordedThread& started = thread(process, id);
  started.started = started.last_sample = time;
  process.thread_changes++;
  // The first thread's counters run on from before an exec.
  if (id == process.id && !process.program.forked && process.times.own.total() > 0)
    started.reported_times = process.times.own;
  if (!settings_[TypeId::kThreadStart].enabled) return;
  const PoolKey key = key_of(process, started);
  const PoolKey parent_key =
      process.threads.contains(parent) ? key_of(process, process.threads[parent]) : PoolKey::null;
  writer_.write(time, events::ThreadStart{.event_thread = key, .thread = key, .parent_thread = parent_key});
}

void ProcessTable::rename_thread(RecordedProcess& process, ThreadId id, std::string_view name) {
  RecordedThread& renamed = thread(process, id);
  renamed.name = name;
  renamed.key_chunk = 0;
  process.thread_changes++;
}

void ProcessTable::end_thread(RecordedProcess& process, ThreadId id, std::optional<CpuTimes> times,
                              Nanos time) {
  RecordedThread& ended = thread(process, id);
  if (times && (!ended.reported_times || time - last_thread_loads_ >= kShortestLoadPeriod)) {
    write_thread_load(process, ended, *times, time);
  }
  if (settings_[TypeId::kThreadEnd].enabled) {
    const PoolKey key = key_of(process, ended);
    writer_.write(time, events::ThreadEnd{key, key});
  }
  process.threads.erase(id);
  process.thread_changes++;
}

void ProcessTable::write_thread_load(const RecordedProcess& process, RecordedThread& thread, CpuTimes times,
                                     Nanos now) {
  const CpuTimes used = times - thread.reported_times.value_or(CpuTimes{});
  const Result<int> processors = counters_.processor_count();
  if (!settings_[TypeId::kThreadCPULoad].enabled || !processors || used.total() < kMillisecond) return;
  const Nanos elapsed = std::max(now - std::max(thread.started, last_thread_loads_), used.total());
  const auto share = [&](Nanos part) {
    return static_cast<float>(std::clamp<Nanos>(part, 0, used.total())) / static_cast<float>(elapsed) /
           static_cast<float>(*processors);
  };
  writer_.write(now, events::ThreadCPULoad{key_of(process, thread), share(used.user), share(used.system)});
  thread.reported_times = times;
}

void ProcessTable::restart_thread_loads(Nanos now) {
  last_thread_loads_ = now;
  for (auto& [id, process] : processes_) {
    for (auto& [thread_id, thread] : process.threads) {
      if (const Result<CpuTimes> times = counters_.thread_times(id, thread_id))
        thread.reported_times = *times;
    }
  }
}

// A thread without a sample has not run, which spares reading the counters of a thousand idle ones.
void ProcessTable::write_thread_loads(Nanos now) {
  const bool too_soon = now - last_thread_loads_ < kShortestLoadPeriod &&
                        settings_[TypeId::kThreadCPULoad].period >= kShortestLoadPeriod;
  for (auto& [id, process] : processes_) {
    for (auto& [thread_id, thread] : process.threads) {
      if (!thread.sampled_since_report && samples_show_load_ && settings_.sampling_interval() != 0) continue;
      if (too_soon && thread.reported_times) continue;
      thread.sampled_since_report = false;
      if (const Result<CpuTimes> times = counters_.thread_times(id, thread_id))
        write_thread_load(process, thread, *times, now);
    }
  }
  if (!too_soon) last_thread_loads_ = now;
}

void ProcessTable::set_modules(RecordedProcess& process, std::shared_ptr<const ModuleMap> modules,
                               Nanos time) {
  process.modules = std::move(modules);
  write_libraries(process, time);
}

void ProcessTable::write_libraries(Nanos time) {
  for (const auto& [id, process] : processes_) write_libraries(process, time);
}

void ProcessTable::write_libraries(const RecordedProcess& process, Nanos time) {
  if (std::exchange(libraries_chunk_, writer_.chunk_number()) != writer_.chunk_number())
    libraries_written_.clear();
  if (process.modules == nullptr || !settings_[TypeId::kNativeLibrary].enabled) return;
  for (const MappedModule& mapped : process.modules->modules()) {
    if (!libraries_written_.emplace(mapped.module->id(), true).second) continue;
    const std::string build_id = to_hex(mapped.module->elf().build_id());
    writer_.write(time, events::NativeLibrary{mapped.module->path(), static_cast<int64_t>(mapped.start),
                                              static_cast<int64_t>(mapped.end), build_id, process.id});
  }
}

bool ProcessTable::refresh_times(RecordedProcess& process) {
  if (!process.times_gate.is_outdated(process.id)) return true;
  const Result<ProcessCpuTimes> times = counters_.process_times(process.id);
  if (!times || (process.times.birth != 0 && times->birth != process.times.birth)) {
    process.times_gate = {};
    return false;
  }
  faults_.minor += times->faults.minor - std::min(times->faults.minor, process.times.faults.minor);
  faults_.major += times->faults.major - std::min(times->faults.major, process.times.faults.major);
  process.times = *times;
  return true;
}

// Two sums, each of which can only miss something. The first has every process that was waited for, however
// short; the second has the orphans. Parents are read first, so a child reaped meanwhile is not counted
// twice.
std::array<CpuTimes, 2> ProcessTable::sum_cpu_times() {
  std::vector<RecordedProcess*> parents_first;
  parents_first.reserve(processes_.size());
  for (auto& [id, process] : processes_) parents_first.push_back(&process);
  std::ranges::sort(parents_first, {}, &RecordedProcess::order);

  CpuTimes with_children = ended_roots_ + last_ended_root_;
  CpuTimes each_alone = ended_own_;
  for (RecordedProcess* process : parents_first) {
    if (refresh_times(*process)) with_children = with_children + process->times.own + process->times.children;
    each_alone = each_alone + process->times.own;
  }
  return {with_children, each_alone};
}

void ProcessTable::count_cpu_from_now() {
  sums_at_start_ = sum_cpu_times();
  faults_ = {};
}

CpuTimes ProcessTable::read_cpu_times() {
  const std::array<CpuTimes, 2> sums = sum_cpu_times();
  for (const CpuTimes& sum : {sums[0] - sums_at_start_[0], sums[1] - sums_at_start_[1]}) {
    if (sum.total() > total_.total()) total_ = sum;
  }
  return total_;
}

}  // namespace nfr::jfr
