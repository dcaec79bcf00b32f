#include <fmt/format.h>

#include <cmath>

#include "analysis/own_code.hpp"
#include "report/name_fitting.hpp"
#include "report/page/findings.hpp"
#include "report/totals.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::report {
namespace {

constexpr uint64_t kMinSamples = 20;
constexpr double kPlateauShare = 0.1;
constexpr size_t kMaxPlateaus = 2;

std::string part_of(uint64_t part, uint64_t whole) {
  return format_share(static_cast<double>(part), static_cast<double>(whole));
}

std::string what_is_measured(const analysis::Profile& profile) {
  return "the " + std::string(profile.measure().quantity);
}

// Follows the commonest caller of the program's own outwards, while it still accounts for half of the
// samples.
std::string describe_callers(const analysis::CallProfile& calls, const analysis::FunctionCount& plateau) {
  constexpr int kMaxCallers = 3;
  const std::span<const analysis::CallTree::Node> nodes = calls.calls.nodes();
  // Where each stack has been followed to, and its samples.
  std::vector<std::pair<analysis::CallTree::NodeId, uint64_t>> cursors;
  for (const analysis::CallTree::Node& node : nodes.subspan(1)) {
    if (node.frame == plateau.function && node.self > 0) cursors.emplace_back(node.parent, node.self);
  }
  std::vector<bool> is_own;
  for (analysis::FunctionId id = 0; id < calls.profile.functions.size(); id++)
    is_own.push_back(analysis::is_own_code(calls.profile.functions[id], ""));
  std::string path;
  uint64_t through = 0;
  analysis::FunctionId callee = plateau.function;
  for (int level = 0; level < kMaxCallers; level++) {
    std::map<analysis::FunctionId, uint64_t> callers;
    for (auto& [node, count] : cursors) {
      while (node != analysis::CallTree::kRoot && (nodes[node].frame == callee || !is_own[nodes[node].frame]))
        node = nodes[node].parent;
      if (node != analysis::CallTree::kRoot) callers[nodes[node].frame] += count;
    }
    const auto commonest =
        std::ranges::max_element(callers, {}, [](const auto& caller) { return caller.second; });
    if (commonest == callers.end() || (level > 0 && commonest->second < plateau.self / 2)) break;
    std::tie(callee, through) = *commonest;
    path.insert(0, short_name(calls.profile.functions[callee].name) + (level > 0 ? " → " : ""));
    std::erase_if(cursors, [&](const auto& cursor) {
      return cursor.first == analysis::CallTree::kRoot || nodes[cursor.first].frame != callee;
    });
  }
  if (path.empty()) return "";
  return fmt::format(" {} of them came through {}.",
                     through == plateau.self ? "All" : part_of(through, plateau.self), path);
}

void add_plateaus(const analysis::CallProfile& calls, std::vector<Finding>& findings) {
  const analysis::Profile& profile = calls.profile;
  const std::vector<analysis::FunctionCount> ranked = calls.function_counts().ranked(profile.functions);
  if (ranked.empty()) return;
  for (const analysis::FunctionCount& count :
       std::span(ranked).first(std::min(ranked.size(), kMaxPlateaus))) {
    if (static_cast<double>(count.self) < kPlateauShare * static_cast<double>(profile.samples)) break;
    const analysis::Function& function = profile.functions[count.function];
    const std::string evidence = fmt::format(
        "{} of {} samples are in the function itself{}.", format_amount(profile, count.self),
        format_amount(profile, profile.samples), function.module.empty() ? "" : ", in " + function.module);
    findings.push_back({.title = fmt::format("{} takes {} of {}", short_name(function.name),
                                             part_of(count.self, profile.samples), what_is_measured(profile)),
                        .evidence = evidence + describe_callers(calls, count),
                        .link = {{.function = function.name}}});
  }
  if (static_cast<double>(ranked[0].self) >= kPlateauShare * static_cast<double>(profile.samples)) return;
  uint64_t first_ten = 0;
  for (const analysis::FunctionCount& count : std::span(ranked).first(std::min<size_t>(ranked.size(), 10)))
    first_ten += count.self;
  const analysis::Function& hottest = profile.functions[ranked[0].function];
  findings.push_back(
      {.title = fmt::format("No function stands out in {}", what_is_measured(profile)),
       .evidence = fmt::format("The first, {}, takes {}, and the first ten take {}. Look for "
                               "wide callers in the flame graph instead.",
                               short_name(hottest.name), part_of(ranked[0].self, profile.samples),
                               part_of(first_ten, profile.samples)),
       .link = {{.function = hottest.name}}});
}

struct Worker {
  analysis::RecordingInfo::Life life;
  uint64_t samples = 0;
  Nanos first_sample = INT64_MAX;
  Nanos last_sample = INT64_MIN;
};

// Siblings differ in the digits of their names at most. Idle ones count too.
std::map<std::string, std::vector<Worker>> find_siblings(const analysis::CallProfile& calls,
                                                         const analysis::RecordingInfo& about) {
  std::vector<Worker> sampled(calls.threads.size());
  for (const analysis::CallProfile::Sample& sample : calls.samples) {
    Worker& worker = sampled[sample.thread];
    worker.samples += sample.count;
    worker.first_sample = std::min(worker.first_sample, sample.time);
    worker.last_sample = std::max(worker.last_sample, sample.time);
  }
  std::map<analysis::ThreadIdentity::Key, Worker> workers;
  for (const auto& [key, life] : about.lives) workers[key].life = life;
  for (size_t index = 0; index < sampled.size(); index++) {
    Worker& worker = workers[calls.threads[index].key()];
    sampled[index].life = {calls.threads[index], worker.life.start, worker.life.end};
    worker = sampled[index];
  }
  std::map<std::string, std::vector<Worker>> groups;
  for (const auto& [key, worker] : workers) {
    groups[worker.life.thread.process_name + '\n' + without_digits(worker.life.thread.name)].push_back(
        worker);
  }
  return groups;
}

// A main thread among threads of its name, or the parent of such processes, hands out the work.
void drop_masters(std::vector<Worker>& group, const analysis::RecordingInfo& about) {
  std::set<int64_t> masters;
  for (const Worker& worker : group) {
    const analysis::ThreadIdentity& thread = worker.life.thread;
    const auto parent = about.parents.find(thread.process_id);
    if (thread.id != thread.process_id) {
      masters.insert(thread.process_id);
    } else if (parent != about.parents.end()) {
      masters.insert(parent->second);
    }
  }
  std::erase_if(group, [&](const Worker& worker) { return masters.contains(worker.life.thread.id); });
}

std::optional<Finding> hot_worker_finding(std::vector<Worker>& group, const analysis::Profile& profile) {
  if (group.size() < 2) return std::nullopt;
  std::ranges::stable_sort(group, std::greater<>(), &Worker::samples);
  const Worker hottest = group.front();
  const auto busy = static_cast<double>(hottest.last_sample) - static_cast<double>(hottest.first_sample);
  // One that came later, or had left, could not have shared the work.
  std::erase_if(group, [&](const Worker& worker) {
    return static_cast<double>(std::min(worker.life.end, hottest.last_sample)) -
               static_cast<double>(std::max(worker.life.start, hottest.first_sample)) <
           0.8 * busy;
  });
  if (group.size() < 2 || group[0].life.thread.key() != hottest.life.thread.key()) return std::nullopt;
  const auto most = static_cast<double>(hottest.samples);
  const auto next = static_cast<double>(group[1].samples);
  if (most < 2 * next || most - next < 4 * std::sqrt(most + next) ||
      most < kPlateauShare * static_cast<double>(profile.samples))
    return std::nullopt;
  uint64_t all = 0;
  for (const Worker& worker : group) all += worker.samples;
  return Finding{
      .severity = Finding::Severity::kWarning,
      .title = fmt::format("{} is hotter than its siblings", hottest.life.thread.label()),
      .evidence = fmt::format("It has {}, {} of what these {} threads used together. The next, {}, has {}.",
                              count_of(hottest.samples, "sample"), part_of(hottest.samples, all),
                              group.size(), group[1].life.thread.label(), format_count(group[1].samples)),
      .link = {{.thread = hottest.life.thread}}};
}

}  // namespace

std::optional<Finding> find_scarcity(const analysis::Profile& profile) {
  if (profile.samples == 0)
    return Finding{.title = "There are no samples to show", .evidence = why_empty(profile)};
  const analysis::MeasureInfo& measure = profile.measure();
  // A wait that is recorded whole is no estimate.
  const uint64_t samples = measure.counts_samples() ? profile.samples : profile.observations;
  if (samples >= kMinSamples || measure.unit == analysis::MeasureInfo::Unit::kNanoseconds)
    return std::nullopt;
  const std::string count = count_of(samples, "sample");
  return Finding{
      .title = fmt::format("Too few samples to tell where {} went", what_is_measured(profile)),
      .evidence = profile.filtered_samples > 0
                      ? fmt::format("The filters keep {}, and leave out {}. Widen them to see more.", count,
                                    format_amount(profile, profile.filtered_samples))
                      : fmt::format("The recording has {}. Record for longer, or sample faster.", count)};
}

std::vector<Finding> find_in_cpu(const analysis::CallProfile& calls, const analysis::RecordingInfo& about) {
  const analysis::Profile& profile = calls.profile;
  if (find_scarcity(profile)) return {};
  std::vector<Finding> findings;
  // Filters could make any sibling look idle.
  if (profile.request.filter.is_empty()) {
    for (auto& [name, group] : find_siblings(calls, about)) {
      drop_masters(group, about);
      if (std::optional<Finding> finding = hot_worker_finding(group, profile))
        findings.push_back(std::move(*finding));
    }
  }
  add_plateaus(calls, findings);
  return findings;
}

}  // namespace nfr::report
