#include "watch/state_sampler.hpp"

#include "jfr/process/pace.hpp"
#include "runtime/process/thread_probe.hpp"

namespace nfr::watch {
namespace {

constexpr Nanos kFollowingPeriod = 100 * kMillisecond;
constexpr Nanos kResidentPeriod = 250 * kMillisecond;
// A thread that is woken shows in no counter until it gets a processor.
constexpr Nanos kSleeperPeriod = 250 * kMillisecond;
// With very many threads the looks become fewer, and take a tenth of a processor at most.
constexpr int kPauseToLook = 9;

}  // namespace

void StateSampler::add_members(jfr::Pipeline& pipeline) {
  for (const ProcessId id : search_.find(pipeline.processes)) {
    Result<jfr::ProgramStart> program = jfr::describe_program(id);
    if (program) pipeline.scope.add_tree(id, std::move(*program), os::monotonic_time());
  }
}

void StateSampler::attach(jfr::Pipeline& pipeline) {
  add_members(pipeline);
  follower_.look(pipeline.processes, true);
  look(pipeline.processes);
}

void StateSampler::collect(jfr::Pipeline& pipeline, bool urgent) {
  const Nanos now = os::monotonic_time();
  if (now < next_look_ && !urgent) return;
  if (now >= std::max(next_following_, follower_.next_look())) {
    if (now >= search_.next_search()) add_members(pipeline);
    follower_.look(pipeline.processes);
    next_following_ = now + kFollowingPeriod;
  }
  look(pipeline.processes);
}

void StateSampler::release(ProcessId process, jfr::Pipeline&) {
  probes_.erase(process);
  if (const auto seen = seen_.processes.find(process); seen != seen_.processes.end())
    seen->second.has_ended = true;
}

void StateSampler::look(jfr::ProcessTable& table) {
  const jfr::Pace pace;
  const Nanos now = os::monotonic_time();
  const Nanos elapsed = last_poll_ == 0 ? 0 : now - last_poll_;
  for (const auto& [id, process] : table.all()) look_at(process, now, elapsed);
  seen_.duration += elapsed;
  seen_.looks++;
  last_poll_ = now;
  next_look_ =
      std::max(std::max(next_look_, now - period_) + period_, pace.next_time(kPauseToLook, 0, kSecond));
}

void StateSampler::follow_threads(const jfr::RecordedProcess& process, ProcessProbe& probes) {
  if (std::exchange(probes.thread_changes, process.thread_changes) == process.thread_changes) return;
  std::erase_if(probes.threads, [&](const auto& entry) { return !process.threads.contains(entry.first); });
  for (const auto& [id, thread] : process.threads) {
    if (probes.threads.contains(id)) continue;
    auto probe = os::probe_thread(process.id, id);
    if (const auto activity = probe ? (*probe)->activity() : std::nullopt)
      probes.threads[id] = {std::move(*probe), *activity};
  }
}

void StateSampler::look_at(const jfr::RecordedProcess& process, Nanos now, Nanos elapsed) {
  const Result<Nanos> cpu = os::cpu_clock(process.id);
  if (!cpu) return;
  const auto [entry, is_new] = probes_.try_emplace(process.id);
  ProcessProbe& probes = entry->second;
  const Nanos used = *cpu - std::exchange(probes.cpu, *cpu);
  follow_threads(process, probes);
  SeenProcess& seen = seen_.processes[process.id];
  seen.name = process.program.name;
  seen.title = process.title;
  seen.parent = process.program.parent;
  if (is_new) probes.placement = placements_.find(os::control_group_of(process.id), process.id);
  seen.placement = probes.placement;
  if (now >= probes.next_resident) {
    probes.next_resident = now + kResidentPeriod;
    // One that is ending has none.
    if (const uint64_t size = os::resident_set(process.id).value_or({}).size; size > 0)
      seen.add_resident(now, size);
  }
  if (is_new) return;
  seen.watched += elapsed;
  seen.cpu += used;
  const bool looks_at_sleepers = now >= probes.next_look_at_sleepers;
  if (looks_at_sleepers) probes.next_look_at_sleepers = now + kSleeperPeriod;
  for (auto& [id, thread] : probes.threads) {
    SeenThread& tally = seen.threads[id];
    tally.name = process.threads.at(id).name;
    Usage& usage = tally.usage;
    // One that sleeps and has not run since is where it was, which spares most of the reading.
    const bool was_asleep = thread.state == os::ThreadState::kSleeping;
    const std::optional<os::ThreadActivity> activity =
        was_asleep && used == 0 ? thread.activity : thread.probe->activity();
    if (!activity) continue;
    if (!was_asleep || *activity != thread.activity) {
      usage.cpu += std::max<Nanos>(activity->cpu - thread.activity.cpu, 0);
      // One that is new counts as running, and may have slept all the time.
      const bool was_ready =
          std::exchange(thread.state, thread.probe->state()) == os::ThreadState::kRunning &&
          thread.state == os::ThreadState::kRunning;
      usage.queued += thread.delay.advance(thread.activity, *activity, was_ready, elapsed);
      thread.activity = *activity;
      // It may have woken since, and then has no channel.
      std::string channel = thread.state == os::ThreadState::kRunning ? "" : thread.probe->wait_channel();
      if (!channel.empty()) thread.channel = std::move(channel);
    } else if (looks_at_sleepers) {
      thread.state = thread.probe->state();
    }
    switch (thread.state) {
      case os::ThreadState::kRunning: usage.running += elapsed; continue;
      case os::ThreadState::kStopped: usage.stopped += elapsed; continue;
      case os::ThreadState::kEnded: continue;
      case os::ThreadState::kSleeping: usage.sleeping += elapsed; break;
      case os::ThreadState::kDiskWait: usage.disk_wait += elapsed;
    }
    usage.channels[thread.channel] += elapsed;
  }
}

Observation StateSampler::take() {
  for (auto& [process_id, process] : seen_.processes) {
    // A wait may have begun before this stretch.
    for (auto& [id, thread] : process.threads)
      thread.usage.queued =
          std::max<Nanos>(std::min(thread.usage.queued, seen_.duration - thread.usage.cpu), 0);
  }
  return std::exchange(seen_, {});
}

}  // namespace nfr::watch
