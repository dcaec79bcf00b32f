#include "watch/observation.hpp"

#include <algorithm>

namespace nfr::watch {

void Usage::add(const Usage& other) {
  for (const auto time :
       {&Usage::cpu, &Usage::queued, &Usage::running, &Usage::sleeping, &Usage::disk_wait, &Usage::stopped})
    this->*time += other.*time;
  for (const auto& [name, time] : other.channels) channels[name] += time;
}

std::vector<std::pair<std::string, Nanos>> Usage::commonest_channels() const {
  std::vector<std::pair<std::string, Nanos>> ranked(channels.begin(), channels.end());
  std::stable_sort(ranked.begin(), ranked.end(),
                   [](const auto& left, const auto& right) { return left.second > right.second; });
  return ranked;
}

void SeenProcess::add_resident(Nanos time, uint64_t bytes) {
  constexpr size_t kMaxReadings = 1000;
  if (resident.size() == kMaxReadings) {
    for (size_t at = 0; at < kMaxReadings / 2; at++) resident[at] = resident[2 * at];
    resident.resize(kMaxReadings / 2);
  }
  resident.emplace_back(time, bytes);
}

double SeenProcess::resident_slope() const {
  double times = 0, sizes = 0, products = 0, squares = 0;
  for (const auto& [time, bytes] : resident) {
    const double seconds = static_cast<double>(time - resident.front().first) / kSecond;
    const double growth = static_cast<double>(bytes) - static_cast<double>(resident.front().second);
    times += seconds;
    sizes += growth;
    products += seconds * growth;
    squares += seconds * seconds;
  }
  const auto count = static_cast<double>(resident.size());
  const double spread = count * squares - times * times;
  return spread > 0 ? (count * products - times * sizes) / spread : 0;
}

Usage SeenProcess::usage() const {
  Usage sum;
  for (const auto& [id, thread] : threads) sum.add(thread.usage);
  return sum;
}

void Observation::add(const Observation& later) {
  duration += later.duration;
  looks += later.looks;
  cpu += later.cpu;
  major_faults += later.major_faults;
  processors = later.processors;
  periods += later.periods;
  throttled_periods += later.throttled_periods;
  for (auto& [id, process] : processes)
    process.has_ended = process.has_ended || !later.processes.contains(id);
  for (const auto& [id, more] : later.processes) {
    SeenProcess& process = processes[id];
    process.name = more.name;
    process.title = more.title;
    process.parent = more.parent;
    process.placement = more.placement;
    process.watched += more.watched;
    process.cpu += more.cpu;
    process.has_ended = more.has_ended;
    for (const auto& [time, bytes] : more.resident) process.add_resident(time, bytes);
    for (const auto& [thread_id, thread] : more.threads) {
      process.threads[thread_id].name = thread.name;
      process.threads[thread_id].usage.add(thread.usage);
    }
  }
}

}  // namespace nfr::watch
