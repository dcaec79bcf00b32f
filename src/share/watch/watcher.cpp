#include "watch/watcher.hpp"

#include <fmt/format.h>

#include <thread>

#include "jfr/recorder/recording_control.hpp"
#include "runtime/host/background.hpp"
#include "watch/state_sampler.hpp"

namespace nfr::watch {
namespace {

class NoStore final : public jfr::ChunkStore {
 public:
  Status append(const ChunkHeader&, std::string_view) override { return {}; }
  Status close_chunk() override { return {}; }
};

}  // namespace

Watcher::Watcher(jfr::ChunkStore* store)
    : no_store_(store == nullptr ? std::make_unique<NoStore>() : nullptr),
      recorder_(store != nullptr ? *store : *no_store_, {}) {}

Status Watcher::attach(const jfr::ScopeRequest& scope, Nanos period) {
  const std::vector<ProcessId>& roots = scope.processes;
  Result<jfr::ProgramStart> program;
  for (auto root = roots.rbegin(); root != roots.rend(); ++root) {
    program = jfr::describe_program(*root);
    if (!program) return Error{fmt::format("cannot watch process {}: {}", *root, program.error().message)};
  }
  const Result<std::shared_ptr<os::ProcessSet>> whole = scope.open_whole();
  if (!whole) return Error{fmt::format("cannot watch {}: {}", scope.title(), whole.error().with_remedy())};
  if (Status ready = recorder_.initialize(); !ready) return ready;
  whole_ = *whole;
  is_open_ = scope.is_whole() || !scope.names.empty();
  auto sampler = std::make_unique<StateSampler>(scope, whole_, period);
  sampler_ = sampler.get();
  jfr::ChosenSource source{std::move(sampler), "nfr top needs no privilege"};
  if (is_open_) {
    // Every member is in the table, so to the recorder they are trees.
    recorder_.attach({scope.title(), nullptr, std::move(source)});
    if (whole_ != nullptr) container_ = whole_->container();
  } else {
    recorder_.attach(roots[0], std::move(*program), std::move(source), true);
    if (auto container = os::container_of(roots[0])) container_ = std::move(*container);
  }
  if (whole_ != nullptr) last_cpu_ = cpu_so_far();
  return {};
}

Result<std::unique_ptr<Watcher>> Watcher::start(const jfr::ScopeRequest& scope, Nanos period,
                                                jfr::ChunkStore* store) {
  std::unique_ptr<Watcher> self(new Watcher(store));
  if (const Status attached = self->attach(scope, period); !attached) return attached.error();
  self->processors_ = std::max(std::thread::hardware_concurrency(), 1U);
  if (self->container_ != nullptr) {
    self->last_usage_ = self->container_->usage();
    if (const int64_t allowed = self->container_->limits().effective_cpus; allowed > 0)
      self->processors_ = std::min(self->processors_, static_cast<double>(allowed));
  }

  jfr::Settings settings = store != nullptr ? jfr::Settings() : jfr::Settings::minimal();
  static_cast<void>(settings.set("jdk.ExecutionSample", "enabled", "false"));
  settings.leave_application_events_alone();
  const jfr::RecorderConfiguration usual;
  self->recorder_.begin_chunk(
      {{{.id = 1, .options = {.name = "nfr top", .settings = settings}, .start = os::monotonic_time()}},
       usual.stack_depth,
       usual.max_chunk_size});
  return self;
}

bool Watcher::is_over() const {
  const bool is_gone =
      whole_ != nullptr ? !whole_->exists() : !is_open_ && recorder_.scope().running_count() == 0;
  return is_gone || os::termination_requested();
}

Nanos Watcher::cpu_so_far() {
  return (whole_ != nullptr ? whole_->cpu_times() : recorder_.resources().read_cpu_times()).total();
}

Observation Watcher::observe(Nanos duration) {
  jfr::run_loop(recorder_, {os::monotonic_time() + duration, [this] { return is_over(); }});
  Observation seen = sampler_->take();
  add_totals(seen);
  record(seen);
  return seen;
}

void Watcher::add_totals(Observation& seen) {
  jfr::ResourceAccount& resources = recorder_.resources();
  const Nanos cpu = cpu_so_far();
  Nanos of_those_seen = 0;
  for (const auto& [id, process] : seen.processes) of_those_seen += process.cpu;
  seen.cpu = std::max(cpu - std::exchange(last_cpu_, cpu), of_those_seen);
  seen.major_faults =
      resources.page_faults().major - std::exchange(last_major_faults_, resources.page_faults().major);
  seen.processors = processors_;
  if (container_ == nullptr) return;
  const os::ContainerUsage before = std::exchange(last_usage_, container_->usage());
  seen.periods = last_usage_.elapsed_slices - before.elapsed_slices;
  seen.throttled_periods = last_usage_.throttled_slices - before.throttled_slices;
}

void Watcher::record(const Observation& seen) {
  if (no_store_ != nullptr) return;
  jfr::ChunkWriter& writer = recorder_.writer();
  jfr::Constants& constants = writer.constants();
  for (const auto& [process_id, process] : seen.processes) {
    for (const auto& [id, thread] : process.threads) {
      const Usage& usage = thread.usage;
      if (usage.seen() == 0) continue;
      const auto share = [&](Nanos part) {
        return static_cast<float>(part) / static_cast<float>(usage.seen());
      };
      const jfr::PoolKey key = constants.thread(
          thread.name, id, constants.process(process.name, process_id, process.placement.get()), process_id);
      writer.write(os::monotonic_time() - seen.duration,
                   jfr::events::ThreadStates{
                       usage.seen(), key, usage.cpu, usage.queued, share(usage.running),
                       share(usage.sleeping), share(usage.disk_wait),
                       constants.symbol(usage.channels.empty() ? "" : usage.commonest_channels()[0].first)});
    }
  }
}

Status Watcher::finish() {
  recorder_.end_chunk(true);
  recorder_.detach();
  return recorder_.store_error() ? Status(*recorder_.store_error()) : Status();
}

}  // namespace nfr::watch
