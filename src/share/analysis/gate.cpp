#include "analysis/gate.hpp"

#include <cmath>

#include "analysis/student.hpp"

namespace nfr::analysis {
namespace {

// Tells growth from work that has only moved or changed its name, by what the functions nearby have lost.
class GrowthJudge {
 public:
  GrowthJudge(const Comparison& comparison, double limit) : comparison_(comparison), limit_(limit) {
    for (const Comparison::Row& row : comparison.rows) {
      rows_[row.function] = &row;
      if (row.total.before == 0 || row.total.after == 0) one_sided_.insert(row.function);
    }
  }

  bool exceeds(const Change& change) const {
    return change.difference() > std::max(change.noise, least_of(change));
  }

  bool self_exceeds(const Comparison::Row& row) const {
    return exceeds(row.self) && remains(row.self, with_relatives(row.function));
  }

  bool total_exceeds(const Comparison::Row& row) const {
    if (!exceeds(row.total)) return false;
    const std::span<const CallTree::Node> nodes = comparison_.calls.nodes();
    std::vector<bool> is_inside(nodes.size());
    Functions inside;
    for (size_t id = 1; id < nodes.size(); id++) {
      is_inside[id] = nodes[id].frame == row.function || is_inside[nodes[id].parent];
      if (is_inside[id] && rows_.contains(nodes[id].frame)) inside.insert(nodes[id].frame);
    }
    Functions all = inside;
    for (const FunctionId function : inside) {
      const Change& self = rows_.at(function)->self;
      if (self.difference() > std::max(self.noise, row.total.difference() / 20))
        all.merge(with_relatives(function));
      if (one_sided_.contains(function) && self.after > 0) all.insert(one_sided_.begin(), one_sided_.end());
    }
    return remains(row.total, all);
  }

 private:
  using Functions = std::set<FunctionId>;

  double least_of(const Change& change) const {
    constexpr double kMinOfWhole = 0.01;
    const auto all = static_cast<double>(comparison_.whole.before);
    // What is new is held against the whole.
    return std::max(limit_ * (change.before > 0 ? static_cast<double>(change.before) : all),
                    std::min(limit_, kMinOfWhole) * all);
  }

  // Its callers, callees and siblings. A new function may also be any that has gone, under another name.
  Functions with_relatives(FunctionId function) const {
    const bool is_new = one_sided_.contains(function);
    Functions found = is_new ? one_sided_ : Functions{function};
    // Where the whole is fixed, the others shrink just because this one grows.
    const bool is_same_work = !comparison_.options.by_shares && !comparison_.options.by_length;
    const std::span<const CallTree::Node> nodes = comparison_.calls.nodes();
    std::vector<bool> is_caller(nodes.size());
    for (size_t id = 1; id < nodes.size(); id++) {
      if (nodes[id].frame == function) is_caller[nodes[id].parent] = true;
    }
    for (size_t id = 1; id < nodes.size(); id++) {
      const CallTree::NodeId parent = nodes[id].parent;
      const bool is_near = is_caller[id] || is_caller[parent] ||
                           (parent != CallTree::kRoot && nodes[parent].frame == function);
      if (is_near && (is_same_work || one_sided_.contains(nodes[id].frame) || (is_new && is_caller[id])))
        found.insert(nodes[id].frame);
    }
    return found;
  }

  // Whether the growth is still there in the self of those functions together.
  bool remains(const Change& change, const Functions& functions) const {
    double sum = 0;
    double variance = 0;
    for (const FunctionId function : functions) {
      const auto row = rows_.find(function);
      if (row == rows_.end()) continue;
      sum += row->second->self.difference();
      variance += std::pow(row->second->self.noise, 2);
    }
    // Their noise alone must not excuse it, so they have to explain half of it at least.
    return sum > change.difference() / 2 || sum > std::max(std::sqrt(variance), least_of(change));
  }

  const Comparison& comparison_;
  const double limit_;
  std::map<FunctionId, const Comparison::Row*> rows_;
  // Those that are new, and those that have gone.
  Functions one_sided_;
};

size_t runs_to_see(double growth, double deviation) {
  constexpr size_t kMaxRuns = 10'000;
  const auto runs =
      static_cast<size_t>(std::clamp(2 * std::pow(1.96 * deviation / growth, 2), 2.0, double{kMaxRuns}));
  for (size_t more = runs;; more++) {
    const double noise = student_bound(Comparison::kChanceForWhole, 2 * more - 2) * deviation *
                         std::sqrt(2 / static_cast<double>(more));
    if (noise <= growth || more >= kMaxRuns) return more;
  }
}

}  // namespace

Gate::Gate(const Comparison& comparison, double share) : limit(share) {
  const GrowthJudge judge(comparison, limit);
  for (const Comparison::Row& row : comparison.rows) {
    if (judge.self_exceeds(row)) excesses.push_back({row.function, false, row.self});
  }
  if (judge.exceeds(comparison.whole)) excesses.push_back({std::nullopt, false, comparison.whole});
  // The callers of those would only repeat them.
  if (excesses.empty()) {
    for (const Comparison::Row& row : comparison.ranked()) {
      if (judge.total_exceeds(row)) excesses.push_back({row.function, true, row.total});
    }
  }
  const double all = std::max(static_cast<double>(comparison.whole.before), 1.0);
  least_visible = comparison.whole.noise / all;
  if (!is_too_thin()) return;
  if (comparison.has_several_runs()) {
    runs_needed = std::max(runs_to_see(limit * all, comparison.run_deviation),
                           std::min(comparison.before.size(), comparison.after.size()) + 1);
  } else {
    samples_factor = std::pow(least_visible / limit, 2);
  }
}

}  // namespace nfr::analysis
