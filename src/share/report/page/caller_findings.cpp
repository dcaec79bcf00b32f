// Waits and allocations end in a library, so these findings name the program's own function as well.

#include <fmt/format.h>

#include "analysis/own_code.hpp"
#include "report/name_fitting.hpp"
#include "report/page/findings.hpp"
#include "report/totals.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::report {
namespace {

using analysis::CallTree;

struct Caller {
  // The one with the most.
  CallTree::NodeId node = CallTree::kRoot;
  CallTree::NodeId leaf = CallTree::kRoot;
  uint64_t amount = 0;
};

std::string_view file_of_node(const analysis::CallProfile& calls, CallTree::NodeId node) {
  return calls.profile.sources[node < calls.lines.size() ? calls.lines[node].source : 0].file;
}

// The largest first. `amounts` is by node. A stack without a function of the program's own goes by its leaf.
std::vector<Caller> own_callers(const analysis::CallProfile& calls, std::span<const uint64_t> amounts) {
  const std::span<const CallTree::Node> nodes = calls.calls.nodes();
  std::map<std::pair<analysis::FunctionId, std::string_view>, bool> is_own;
  std::vector<CallTree::NodeId> innermost(nodes.size());
  std::map<analysis::FunctionId, Caller> sums;
  for (CallTree::NodeId id = 1; id < nodes.size(); id++) {
    const auto [known, is_new] = is_own.try_emplace({nodes[id].frame, file_of_node(calls, id)});
    if (is_new)
      known->second = analysis::is_own_code(calls.profile.functions[nodes[id].frame], known->first.second);
    // Where callers were folded away, one further out must not take the blame.
    innermost[id] = known->second ? id : calls.is_folded(id) ? CallTree::kRoot : innermost[nodes[id].parent];
    if (amounts[id] == 0) continue;
    const CallTree::NodeId node = innermost[id] != CallTree::kRoot ? innermost[id] : id;
    Caller& sum = sums[nodes[node].frame];
    if (amounts[id] > amounts[sum.leaf]) sum = {node, id, sum.amount};
    sum.amount += amounts[id];
  }
  std::vector<Caller> callers;
  callers.reserve(sums.size());
  for (const auto& [function, sum] : sums) callers.push_back(sum);
  std::ranges::stable_sort(callers, std::greater<>(), &Caller::amount);
  return callers;
}

const analysis::Function& function_at(const analysis::CallProfile& calls, CallTree::NodeId node) {
  return calls.profile.functions[calls.calls.nodes()[node].frame];
}

// "fetch at price.c:8 ← serve at app.c:40", with the callers that are the program's own.
std::string describe_node(const analysis::CallProfile& calls, CallTree::NodeId first) {
  std::string text;
  int left = 4;
  for (CallTree::NodeId node = first; node != CallTree::kRoot && left > 0;
       node = calls.calls.nodes()[node].parent) {
    if (node != first && !analysis::is_own_code(function_at(calls, node), file_of_node(calls, node)))
      continue;
    text += (node == first ? "" : " ← ") + short_name(function_at(calls, node).name);
    if (const std::string_view file = base_name(file_of_node(calls, node)); !file.empty())
      text += fmt::format(" at {}:{}", file, uint32_t{calls.lines[node].number});
    left--;
  }
  return text;
}

}  // namespace

std::vector<Finding> find_in_allocations(const analysis::CallProfile& calls) {
  const analysis::Profile& profile = calls.profile;
  if (find_scarcity(profile)) return {};
  std::vector<uint64_t> amounts;
  for (const CallTree::Node& node : calls.calls.nodes()) amounts.push_back(node.self);
  const Caller first = own_callers(calls, amounts)[0];
  if (first.amount < profile.samples / 10) return {};
  const std::string& name = function_at(calls, first.node).name;
  return {{.title = fmt::format(
               "{} allocates {} of the bytes", short_name(name),
               format_share(static_cast<double>(first.amount), static_cast<double>(profile.samples))),
           .evidence = fmt::format("{} of {}, freed or not, mostly in {}.", format_size(first.amount),
                                   format_size(profile.samples), describe_node(calls, first.node)),
           .link = {{analysis::Measure::kAllocation, name}}}};
}

std::vector<Finding> find_waits(const analysis::CallProfile& wall, const analysis::CallProfile& cpu,
                                const ThreadSet& idle) {
  constexpr size_t kMaxWaits = 2;
  const analysis::Profile& profile = wall.profile;
  if (find_scarcity(profile)) return {};
  std::vector<bool> is_idle;
  for (const analysis::ThreadIdentity& thread : wall.threads) is_idle.push_back(idle.contains(thread.key()));
  // Where all threads only wait, that wait is the finding.
  const auto idle_threads = static_cast<size_t>(std::ranges::count(is_idle, true));
  const bool hides_idle = idle_threads > 0 && idle_threads < is_idle.size();
  std::vector<uint64_t> amounts(wall.calls.nodes().size());
  std::map<analysis::FunctionId, double> elapsed;
  uint64_t all = 0;
  for (const analysis::CallProfile::Sample& sample : wall.samples) {
    if (hides_idle && is_idle[sample.thread]) continue;
    amounts[sample.stack] += sample.count;
    elapsed[wall.calls.nodes()[sample.stack].frame] += static_cast<double>(sample.count);
    all += sample.count;
  }
  // A leaf is a wait if the CPU samples explain little of its time. Without their times, it must be a
  // library's.
  std::map<analysis::Function, double> running;
  for (const analysis::FunctionCount& count : cpu.function_counts().ranked(cpu.profile.functions))
    running[cpu.profile.functions[count.function]] =
        static_cast<double>(count.self) * static_cast<double>(cpu.profile.interval);
  for (CallTree::NodeId id = 1; id < amounts.size(); id++) {
    if (amounts[id] == 0) continue;
    const analysis::Function& leaf = function_at(wall, id);
    const bool is_wait =
        profile.interval > 0
            ? elapsed[wall.calls.nodes()[id].frame] * static_cast<double>(profile.interval) >
                  3 * running[leaf]
            : leaf.kind != analysis::Function::Kind::kJvm && !analysis::is_own_code(leaf, "");
    if (!is_wait || leaf.name == "[running]" || leaf.name == "[unsampled]") amounts[id] = 0;
  }
  std::vector<Finding> findings;
  const bool is_mostly_waiting =
      cpu.profile.samples == 0 ||
      (cpu.profile.sampled_time > 0 && cpu.profile.sampled_time < profile.coverage.length() / 4);
  for (const Caller& caller : own_callers(wall, amounts)) {
    if (findings.size() == kMaxWaits || caller.amount < all / 10) break;
    const std::string& name = function_at(wall, caller.node).name;
    const std::string leaf = short_name(function_at(wall, caller.leaf).name);
    const std::string amount =
        profile.interval > 0
            ? format_duration(static_cast<Nanos>(caller.amount * profile.interval & INT64_MAX))
            : count_of(caller.amount, "sample");
    const std::string wait = leaf == "[waiting for CPU]"  ? " for a processor"
                             : caller.leaf == caller.node ? ""
                                                          : " in " + leaf;
    findings.push_back(
        {.severity =
             is_mostly_waiting && findings.empty() ? Finding::Severity::kWarning : Finding::Severity::kNote,
         .title = fmt::format("{} waits{}, for {} of the threads' time", short_name(name), wait,
                              format_share(static_cast<double>(caller.amount), static_cast<double>(all))),
         .evidence = fmt::format("That is {}, mostly in {}.{}", amount, describe_node(wall, caller.node),
                                 hides_idle ? fmt::format(" It leaves out {}, which only slept in one place.",
                                                          count_of(idle_threads, "idle thread"))
                                            : ""),
         .link = {{.measure = analysis::Measure::kWall, .function = name, .hides_idle = hides_idle}},
         .leads = is_mostly_waiting});
  }
  return findings;
}

}  // namespace nfr::report
