#include "jfr/periodic/periodic_events.hpp"

#include "jfr/process/process_titles.hpp"
#include "jfr/recorder/outlet_options.hpp"
#include "runtime/machine/machine.hpp"

namespace nfr::jfr {
namespace {

// The counters move in steps of 10 ms, so a rate over much less than this is noise.
constexpr Nanos kMinRatePeriod = 200 * kMillisecond;

float ratio(Nanos part, Nanos whole) {
  return whole > 0 ? std::clamp(static_cast<float>(part) / static_cast<float>(whole), 0.0F, 1.0F) : 0;
}

int64_t or_missing(int64_t value, int64_t unit = 1) { return value < 0 ? kMissing : value / unit; }

}  // namespace

PeriodicEvents::PeriodicEvents(ChunkWriter& writer, const Settings& settings, const Processes& processes,
                               const CPUInformationInterface& information,
                               const CPUPerformanceInterface& counters)
    : writer_(writer),
      settings_(settings),
      processes_(processes),
      information_(information),
      counters_(counters),
      tasks_{{TypeId::kJVMInformation, &PeriodicEvents::program_information},
             {TypeId::kCPUInformation, &PeriodicEvents::cpu_information},
             {TypeId::kVirtualizationInformation, &PeriodicEvents::virtualization},
             {TypeId::kOSInformation, &PeriodicEvents::os_information},
             {TypeId::kPhysicalMemory, &PeriodicEvents::physical_memory},
             {TypeId::kCPULoad, &PeriodicEvents::cpu_load},
             {TypeId::kPageFaults, &PeriodicEvents::page_faults},
             {TypeId::kThreadCPULoad, &PeriodicEvents::thread_cpu_load},
             {TypeId::kThreadContextSwitchRate, &PeriodicEvents::context_switch_rate},
             {TypeId::kResidentSetSize, &PeriodicEvents::resident_set_size},
             {TypeId::kNativeLibrary, &PeriodicEvents::native_libraries},
             {TypeId::kSystemProcess, &PeriodicEvents::process_list},
             {TypeId::kInitialEnvironmentVariable, &PeriodicEvents::environment},
             {TypeId::kContainerConfiguration, &PeriodicEvents::container_configuration},
             {TypeId::kContainerCPUUsage, &PeriodicEvents::container_cpu_usage},
             {TypeId::kContainerCPUThrottling, &PeriodicEvents::container_throttling},
             {TypeId::kContainerMemoryUsage, &PeriodicEvents::container_memory_usage}} {}

void PeriodicEvents::attach(Nanos now, bool was_running) {
  started_ = now;
  const Scope& scope = processes_.scope;
  command_ = scope.title();
  if (scope.whole() != nullptr) container_ = scope.whole()->container();
  if (scope.has_root()) {
    environment_ = processes_.table.find(scope.root())->program.environment;
    if (auto container = os::container_of(scope.root())) container_ = std::move(*container);
  }
  if (container_ != nullptr) memory_kills_ = container_->memory_kills();
  resume(now);
  lacks_starts_ = !was_running;
}

bool PeriodicEvents::has_new_memory_kill() const {
  return container_ != nullptr && container_->memory_kills() > memory_kills_;
}

void PeriodicEvents::resume(Nanos now) {
  last_load_ = {now, processes_.resources.read_cpu_times(), counters_.machine_times().value_or({})};
  last_switches_ = {now, counters_.context_switches().value_or(0)};
  // A launched program's count from its start.
  if (now != started_) last_faults_ = processes_.resources.page_faults();
  for (Task& task : tasks_) task = {task.event, task.write, now};
  thread_loads_.restart(now);
  is_fresh_ = true;
  lacks_starts_ = false;
}

void PeriodicEvents::run(Task& task, Nanos now) {
  task = {task.event, task.write, now, true};
  if (settings_[task.event].enabled) (this->*task.write)(now);
}

Nanos PeriodicEvents::due(const Task& task) const {
  const EventSetting& setting = settings_[task.event];
  return setting.enabled && setting.period != kForever ? task.last_written + setting.period : kForever;
}

void PeriodicEvents::on_chunk_begin(Nanos now) {
  if (std::exchange(lacks_starts_, false)) processes_.events.write_starts();
  // Its counts run from the container's start, so they say nothing without a first reading.
  if (std::exchange(is_fresh_, false) && settings_[TypeId::kContainerCPUThrottling].enabled)
    container_throttling(now);
  for (Task& task : tasks_) {
    if (settings_[task.event].at_chunk_begin) run(task, now);
  }
}

void PeriodicEvents::on_chunk_end(Nanos now) {
  for (Task& task : tasks_) {
    const bool just_written = task.ever_written && now - task.last_written < kMinRatePeriod;
    if (settings_[task.event].at_chunk_end || (due(task) != kForever && !just_written)) run(task, now);
  }
}

void PeriodicEvents::write_due(Nanos now) {
  for (Task& task : tasks_) {
    if (due(task) <= now) run(task, now);
  }
}

Nanos PeriodicEvents::next_due() const {
  Nanos next = kForever;
  for (const Task& task : tasks_) next = std::min(next, due(task));
  return next;
}

void PeriodicEvents::cpu_information(Nanos now) {
  if (const Result<CpuInformation> cpu = information_.cpu_information()) {
    const auto [sockets, cores, threads] = cpu->topology;
    writer_.write(now, events::CPUInformation{cpu->name, cpu->description, sockets, cores, threads});
  }
}

void PeriodicEvents::virtualization(Nanos now) {
  if (const Result<CpuInformation> cpu = information_.cpu_information()) {
    const std::string name =
        cpu->hypervisor.empty() ? "No virtualization detected" : cpu->hypervisor + " virtualization";
    writer_.write(now, events::VirtualizationInformation{name});
  }
}

void PeriodicEvents::os_information(Nanos now) {
  if (const Result<std::string> version = os::version()) writer_.write(now, events::OSInformation{*version});
}

void PeriodicEvents::physical_memory(Nanos now) {
  if (const Result<os::PhysicalMemory> memory = os::physical_memory()) {
    writer_.write(
        now, events::PhysicalMemory{static_cast<int64_t>(memory->total), static_cast<int64_t>(memory->used)});
  }
}

void PeriodicEvents::cpu_load(Nanos now) {
  thread_loads_.read_unsampled();
  const Result<MachineCpuTimes> machine = counters_.machine_times();
  const Result<int> processors = counters_.processor_count();
  if (!machine || !processors) return;
  const CpuTimes processes = processes_.resources.read_cpu_times();
  const CpuTimes used = processes - last_load_.processes;
  const Nanos busy = machine->busy - last_load_.machine.busy;
  const float total = ratio(used.total(), (now - last_load_.time) * *processors);
  const float system = total * ratio(used.system, used.total());
  // The machine's counters are coarser, and must not show less than the processes alone.
  const float machine_total = std::max(total, ratio(busy, busy + machine->idle - last_load_.machine.idle));
  writer_.write(now, events::CPULoad{total - system, system, machine_total});
  last_load_ = {now, processes, *machine};
}

void PeriodicEvents::page_faults(Nanos now) {
  if (last_load_.time != now) processes_.resources.read_cpu_times();
  const PageFaults total = processes_.resources.page_faults();
  const PageFaults before = std::exchange(last_faults_, total);
  if (total.minor != before.minor || total.major != before.major)
    writer_.write(now, events::PageFaults{static_cast<int64_t>(total.minor - before.minor),
                                          static_cast<int64_t>(total.major - before.major)});
}

void PeriodicEvents::context_switch_rate(Nanos now) {
  const Result<uint64_t> count = counters_.context_switches();
  if (!count || now <= last_switches_.time) return;
  const float seconds = static_cast<float>(now - last_switches_.time) / kSecond;
  writer_.write(now,
                events::ThreadContextSwitchRate{static_cast<float>(*count - last_switches_.count) / seconds});
  last_switches_ = {now, *count};
}

void PeriodicEvents::resident_set_size(Nanos now) {
  const auto [size, peak, anonymous] = processes_.resources.read_resident_set();
  if (peak > 0)
    writer_.write(now, events::ResidentSetSize{static_cast<int64_t>(size), static_cast<int64_t>(peak)});
}

void PeriodicEvents::program_information(Nanos now) {
  if (const RecordedProcess* root = processes_.table.find(processes_.scope.root()))
    command_ = root->program.command;
  writer_.write(now, events::JVMInformation{.jvm_name = "nfr",
                                            .jvm_version = "nfr " NFR_VERSION,
                                            .java_arguments = command_,
                                            .jvm_start_time = writer_.since_epoch(started_) / kMillisecond,
                                            .pid = processes_.scope.root()});
}

void PeriodicEvents::process_list(Nanos now) {
  for (const auto& [id, process] : processes_.table.all()) write_listing(process, writer_, now);
}

void PeriodicEvents::environment(Nanos now) {
  for (const std::string_view variable : environment_) {
    const size_t equals = std::min(variable.find('='), variable.size());
    const std::string_view name = variable.substr(0, equals);
    const std::string_view value = variable.substr(std::min(equals + 1, variable.size()));
    writer_.write(
        now, events::InitialEnvironmentVariable{name, may_hold_secret(name, value) ? "[secret]" : value});
  }
}

void PeriodicEvents::container_configuration(Nanos now) {
  if (container_ == nullptr) return;
  const os::ContainerLimits limits = container_->limits();
  const os::PhysicalMemory host = os::physical_memory().value_or({});
  writer_.write(now, events::ContainerConfiguration{
                         limits.type, or_missing(limits.cpu_period, kMicrosecond),
                         or_missing(limits.cpu_quota, kMicrosecond), or_missing(limits.cpu_shares),
                         or_missing(limits.effective_cpus), or_missing(limits.memory_soft_limit),
                         or_missing(limits.memory_limit), or_missing(limits.memory_and_swap_limit),
                         static_cast<int64_t>(host.total), static_cast<int64_t>(host.swap_total)});
}

void PeriodicEvents::container_cpu_usage(Nanos now) {
  if (container_ == nullptr) return;
  const os::ContainerUsage usage = container_->usage();
  writer_.write(now, events::ContainerCPUUsage{or_missing(usage.cpu), or_missing(usage.cpu_user),
                                               or_missing(usage.cpu_system)});
}

void PeriodicEvents::container_throttling(Nanos now) {
  if (container_ == nullptr) return;
  const os::ContainerUsage usage = container_->usage();
  writer_.write(
      now, events::ContainerCPUThrottling{or_missing(usage.elapsed_slices),
                                          or_missing(usage.throttled_slices), or_missing(usage.throttled)});
}

void PeriodicEvents::container_memory_usage(Nanos now) {
  if (container_ == nullptr) return;
  const os::ContainerUsage usage = container_->usage();
  writer_.write(now, events::ContainerMemoryUsage{or_missing(usage.memory_failures), or_missing(usage.memory),
                                                  or_missing(usage.memory_and_swap)});
}

}  // namespace nfr::jfr
