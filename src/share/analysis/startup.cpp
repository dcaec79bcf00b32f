#include "analysis/startup.hpp"

namespace nfr::analysis {
namespace {

// Adds up what each function or name took on both sides of the moment of settling.
class Causes {
 public:
  Causes(std::optional<size_t> settled_at, double seconds)
      : edge_(settled_at.value_or(SIZE_MAX)), seconds_(seconds) {}

  void add(const Function& what, size_t second, double amount) {
    (second < edge_ ? sums_[what].first : sums_[what].second) += amount;
  }

  std::vector<Startup::Cause> early_ones() const {
    constexpr double kMinFall = 5;
    constexpr double kMinShare = 0.005;
    double all = 0;
    for (const auto& [what, sums] : sums_) all += sums.first;
    std::vector<Startup::Cause> causes;
    const auto edge = static_cast<double>(edge_);
    for (const auto& [what, sums] : sums_) {
      const auto [before, after] = sums;
      if (before > kMinShare * all && (after == 0 || before / edge >= kMinFall * after / (seconds_ - edge)))
        causes.push_back({what, before, after});
    }
    std::stable_sort(causes.begin(), causes.end(),
                     [](const auto& left, const auto& right) { return left.before > right.before; });
    return causes;
  }

 private:
  size_t edge_;
  double seconds_;
  std::map<Function, std::pair<double, double>> sums_;
};

// A load holds since the last reading of any thread.
void spread_thread_loads(const RecordingInfo& about, std::vector<Startup::Second>& seconds) {
  constexpr double kSameReading = 0.2;
  double from = 0;
  double last = 0;
  for (const auto& [name, reading] : about.early_thread_loads) {
    const double to =
        std::clamp(static_cast<double>(consumer::wrapping_subtract(reading.time, about.origin)) / kSecond,
                   0.0, static_cast<double>(seconds.size()));
    if (to - last > kSameReading) from = std::exchange(last, to);
    for (auto second = static_cast<size_t>(from); static_cast<double>(second) < to; second++) {
      const double covered =
          std::min(to, static_cast<double>(second + 1)) - std::max(from, static_cast<double>(second));
      seconds[second].threads[name] += reading.value * static_cast<double>(about.processors) * covered;
    }
  }
}

}  // namespace

Startup::Startup(const CallProfile& calls, const RecordingInfo& about)
    : holds_start(about.holds_start()), has_time(calls.profile.sampled_time > 0) {
  const Nanos length =
      std::clamp<Nanos>(consumer::wrapping_subtract(about.end, about.origin), 0, RecordingInfo::kMaxStartup);
  seconds.resize(static_cast<size_t>((length + kSecond - 1) / kSecond));
  // Beyond the last second if it is in none.
  const auto second_of = [&](Nanos time) {
    return static_cast<size_t>(std::clamp<Nanos>(consumer::wrapping_subtract(time, about.origin), 0,
                                                 2 * RecordingInfo::kMaxStartup) /
                               kSecond);
  };
  const double weight = has_time ? static_cast<double>(calls.profile.sampled_time) / kSecond /
                                       static_cast<double>(calls.profile.samples)
                                 : 1;
  for (const CallProfile::Sample& sample : calls.samples) {
    if (const size_t second = second_of(sample.time); has_time && second < seconds.size())
      seconds[second].threads[calls.threads[sample.thread].name] +=
          weight * static_cast<double>(sample.count);
  }
  if (!has_time) spread_thread_loads(about, seconds);
  // A count is written just after the second that it is about.
  constexpr Nanos kLateness = 300 * kMillisecond;
  for (size_t at = 0; at < about.minor_faults.size(); at++) {
    const size_t second = second_of(consumer::wrapping_subtract(about.minor_faults[at].time, kLateness));
    if (second >= seconds.size()) continue;
    seconds[second].minor_faults += static_cast<uint64_t>(about.minor_faults[at].value);
    seconds[second].load.major_faults += static_cast<uint64_t>(about.major_faults[at].value);
  }
  for (const auto& [key, library] : about.libraries) {
    if (const size_t second = second_of(library.first_seen); second < seconds.size())
      seconds[second].libraries++;
  }

  whole_seconds = static_cast<size_t>(length / kSecond);
  std::vector<StartupSecond> loads;
  for (Second& second : seconds) {
    for (const auto& [name, cpu] : second.threads) second.load.add_cpu(name, cpu);
    if (loads.size() < whole_seconds) loads.push_back(second.load);
  }
  if (holds_start) settled_at = SettlingRule().settled_at(loads);

  Causes by_thread(settled_at, static_cast<double>(length) / kSecond);
  Causes by_function = by_thread;
  for (size_t second = 0; second < seconds.size(); second++) {
    for (const auto& [name, cpu] : seconds[second].threads) by_thread.add({name}, second, cpu);
  }
  for (const CallProfile::Sample& sample : calls.samples) {
    if (const size_t second = second_of(sample.time); second < seconds.size())
      by_function.add(calls.profile.functions[calls.calls.nodes()[sample.stack].frame], second,
                      weight * static_cast<double>(sample.count));
  }
  threads = by_thread.early_ones();
  functions = by_function.early_ones();
}

}  // namespace nfr::analysis
