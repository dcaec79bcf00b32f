#include "analysis/comparison.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "analysis/folding.hpp"
#include "analysis/student.hpp"
#include "utilities/text.hpp"

namespace nfr::analysis {
namespace {

std::set<std::string> modules_of(const ComparedSide& side) {
  std::set<std::string> modules;
  for (const ComparedRun& run : side) {
    const FunctionTable& functions = run.calls.profile.functions;
    for (FunctionId id = 0; id < functions.size(); id++) modules.insert(functions[id].module);
    for (const auto& [key, library] : run.about.libraries) modules.emplace(base_name(library.path));
  }
  return modules;
}

// A JVM numbers the classes that it makes, and adds their address: Main$$Lambda$14/0x0000000800c01000.run.
std::string without_class_numbers(std::string name) {
  const size_t address = std::min(name.find("$$Lambda"), name.find(".0x"));
  const size_t method = name.rfind('.');
  if (address < method && method < name.size())
    name.replace(address, method - address, name[address] == '$' ? "$$Lambda" : "");
  return name;
}

// Gives the functions of two sides names that are equal where the code is the same.
class Matcher {
 public:
  explicit Matcher(Comparison& comparison)
      : comparison_(comparison),
        modules_before_(modules_of(comparison.before)),
        modules_after_(modules_of(comparison.after)) {}

  // The later side must come first: its modules give their names to renamed ones.
  FunctionId match(Function function) {
    if (function.kind == Function::Kind::kJvm)
      function.name = without_class_numbers(std::move(function.name));
    if (function.module.empty()) return comparison_.functions.intern(function);
    const bool is_in_both =
        modules_before_.contains(function.module) && modules_after_.contains(function.module);
    if (function.name.starts_with(function.module + "+0x") && (!is_in_both || is_rebuilt(function.module))) {
      comparison_.rebuilt_modules.insert(function.module);
      function.name = "[unnamed code]";
    }
    if (is_in_both) return comparison_.functions.intern(function);
    const auto [entry, is_new] = by_name_alone_.try_emplace(function.name);
    if (is_new) entry->second = comparison_.functions.intern(function);
    return entry->second;
  }

 private:
  bool is_rebuilt(const std::string& module) {
    const auto [entry, is_new] = rebuilt_.try_emplace(module);
    if (!is_new) return entry->second;
    std::set<std::string> build_ids;
    for (const ComparedSide* side : {&comparison_.before, &comparison_.after}) {
      for (const ComparedRun& run : *side) {
        for (const auto& [key, library] : run.about.libraries) {
          // A SONAME is the start of its file's name.
          const std::string_view file = base_name(library.path);
          if (file == module || file.starts_with(module + '.')) build_ids.insert(library.build_id);
        }
      }
    }
    return entry->second = build_ids.size() > 1 || build_ids.contains("");
  }

  Comparison& comparison_;
  const std::set<std::string> modules_before_;
  const std::set<std::string> modules_after_;
  std::map<std::string, FunctionId> by_name_alone_;
  std::map<std::string, bool> rebuilt_;
};

uint64_t to_amount(double value) { return static_cast<uint64_t>(consumer::to_integer(std::round(value))); }

// What one count weighs on average.
double weight_of_count(const ComparedRun& run, const Comparison& comparison) {
  const Profile& profile = run.calls.profile;
  const auto counts = static_cast<double>(std::max<uint64_t>(profile.samples, 1));
  const auto resolution = static_cast<double>(comparison.resolution);
  if (comparison.unit == Comparison::Unit::kShares) return resolution / counts;
  return comparison.scale_of(run) * (profile.sampled_time > 0
                                         ? static_cast<double>(profile.sampled_time) / counts
                                         : resolution / static_cast<double>(profile.resolution));
}

// The amounts of each run of a side.
struct SideAmounts {
  std::vector<double> wholes;
  std::map<FunctionId, std::pair<std::vector<double>, std::vector<double>>> self_and_total;
  // Of their mean.
  double grain = 0;
};

// By the functions of each run.
using MatchedFunctions = std::map<const ComparedRun*, std::vector<FunctionId>>;

// Gives the common tree the calls that any run has kept, but no samples yet. So a stack that is rare in one
// run and common in another is not folded in either, which would look like a change.
MatchedFunctions add_calls(Comparison& comparison) {
  Matcher matcher(comparison);
  MatchedFunctions all;
  for (const ComparedSide* side : {&comparison.after, &comparison.before}) {
    for (const ComparedRun& run : *side) {
      const FunctionTable& functions = run.calls.profile.functions;
      std::vector<FunctionId>& matched = all[&run];
      for (FunctionId id = 0; id < functions.size(); id++) matched.push_back(matcher.match(functions[id]));
      const std::span<const CallTree::Node> nodes = run.calls.calls.nodes();
      std::vector<CallTree::NodeId> places(nodes.size());
      for (CallTree::NodeId id = 1; id < nodes.size(); id++) {
        if (!run.calls.is_folded(id))
          places[id] = comparison.calls.child(places[nodes[id].parent], matched[nodes[id].frame]);
      }
    }
  }
  return all;
}

// Adds a side's mean to the common tree, whose first `common` nodes are those of add_calls().
SideAmounts add_side(const ComparedSide& side, const MatchedFunctions& functions, size_t common,
                     Comparison& comparison) {
  SideAmounts amounts;
  const auto runs = static_cast<double>(side.size());
  for (const ComparedRun& run : side) {
    const Profile& profile = run.calls.profile;
    const std::vector<FunctionId>& matched = functions.at(&run);
    const double weight = weight_of_count(run, comparison);
    const bool has_times = comparison.unit == Comparison::Unit::kNanoseconds && profile.sampled_time > 0;
    std::vector<FunctionId> frames;
    FunctionCounts counts;
    double whole = 0;
    run.calls.for_each_stack([&](std::span<const FunctionId> own_frames, uint64_t count, Nanos time) {
      frames.clear();
      for (const FunctionId function : own_frames) frames.push_back(matched[function]);
      const double amount = std::round(has_times ? static_cast<double>(time) * comparison.scale_of(run)
                                                 : static_cast<double>(count) * weight);
      const CallTree::NodeId leaf = place_folded(comparison.calls, common, frames, comparison.functions);
      comparison.calls.add_samples(leaf, to_amount(amount / runs));
      comparison.self_before.resize(comparison.calls.nodes().size());
      if (&side == &comparison.before) comparison.self_before[leaf] += to_amount(amount / runs);
      counts.add(frames, to_amount(amount));
      whole += amount;
    });
    for (const FunctionCount& count : counts.ranked(comparison.functions)) {
      auto& [self, total] = amounts.self_and_total[count.function];
      self.push_back(static_cast<double>(count.self));
      total.push_back(static_cast<double>(count.total));
    }
    amounts.wholes.push_back(whole);
    amounts.grain += profile.grain() * weight / (runs * runs);
  }
  return amounts;
}

// The mean of each side, and how the runs differ within the sides.
struct RunSpread {
  // Runs that are left out have nothing.
  RunSpread(const Comparison& comparison, std::vector<double> before, std::vector<double> after) {
    before.resize(comparison.before.size());
    after.resize(comparison.after.size());
    double squares = 0;
    const auto mean_of = [&](const std::vector<double>& values) {
      const double mean =
          std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
      for (const double value : values) squares += std::pow(value - mean, 2);
      return to_amount(mean);
    };
    change = {mean_of(before), mean_of(after)};
    deviation = std::sqrt(squares / std::max(static_cast<double>(before.size() + after.size()) - 2, 1.0));
    error =
        deviation * std::sqrt(1 / static_cast<double>(before.size()) + 1 / static_cast<double>(after.size()));
  }

  Change change;
  double deviation = 0;
  // Of the difference.
  double error = 0;
};

double sampling_noise(const Comparison& comparison, const Change& change) {
  return comparison.deviations * std::sqrt(static_cast<double>(change.before) * comparison.grain_before +
                                           static_cast<double>(change.after) * comparison.grain_after);
}

void add_changes(Comparison& self, SideAmounts& before, SideAmounts& after) {
  std::set<FunctionId> functions;
  for (const SideAmounts* side : {&before, &after}) {
    for (const auto& [function, amounts] : side->self_and_total) functions.insert(function);
  }
  // Among many functions some stray far by chance, so the bar rises with their number.
  self.deviations = std::max(3.0, std::sqrt(2 * std::log(20.0 * static_cast<double>(functions.size() + 1))));
  const size_t freedom = self.before.size() + self.after.size() - 2;
  const RunSpread whole(self, before.wholes, after.wholes);
  self.run_deviation = whole.deviation;
  self.whole = whole.change;
  // The runs' spread has that of sampling in it.
  self.whole.noise = freedom == 0
                         ? sampling_noise(self, self.whole)
                         : std::max(student_bound(Comparison::kChanceForWhole, freedom) * whole.error,
                                    self.grain_before + self.grain_after);
  std::vector<std::pair<RunSpread, RunSpread>> spreads;
  size_t large = 1;
  for (const FunctionId function : functions) {
    const auto& [self_before, total_before] = before.self_and_total[function];
    const auto& [self_after, total_after] = after.self_and_total[function];
    spreads.emplace_back(RunSpread(self, self_before, self_after),
                         RunSpread(self, total_before, total_after));
    large += spreads.back().second.change.after > self.whole.after / 100 ? 1 : 0;
  }
  constexpr double kChanceForAnyFunction = 0.005;
  const double bound =
      freedom == 0 ? 0 : student_bound(kChanceForAnyFunction / static_cast<double>(large), freedom);
  const auto change_of = [&](const RunSpread& spread) {
    return Change{spread.change.before, spread.change.after,
                  std::max(sampling_noise(self, spread.change), bound * spread.error)};
  };
  for (auto spread = spreads.begin(); const FunctionId function : functions) {
    self.rows.push_back({function, change_of(spread->first), change_of(spread->second)});
    ++spread;
  }
}

Result<Comparison::Unit> common_unit(const ComparedSide& before, const ComparedSide& after, bool by_shares) {
  if (by_shares) return Comparison::Unit::kShares;
  const MeasureInfo& measure = before.front().calls.profile.measure();
  if (measure.counts_events()) return Comparison::Unit::kEvents;
  if (!measure.counts_samples())
    return measure.counts_bytes() ? Comparison::Unit::kBytes : Comparison::Unit::kNanoseconds;
  // One without time, and one with.
  std::array<const ComparedRun*, 2> kinds{};
  for (const ComparedSide* side : {&before, &after}) {
    for (const ComparedRun& run : *side) kinds[run.calls.profile.sampled_time > 0 ? 1 : 0] = &run;
  }
  if (kinds[0] == nullptr || kinds[1] == nullptr)
    return kinds[0] == nullptr ? Comparison::Unit::kNanoseconds : Comparison::Unit::kSamples;
  return Error{
      fmt::format("the samples of {} stand for time, and those of {} do not say what they stand "
                  "for.\n--shares compares their shares.",
                  kinds[1]->name, kinds[0]->name)};
}

// Samples that are averaged or scaled have fractions.
uint64_t resolution_of(const Comparison& comparison) {
  if (comparison.unit != Comparison::Unit::kSamples)
    return comparison.unit == Comparison::Unit::kShares ? 1'000'000'000 : 1;
  uint64_t resolution = comparison.has_several_runs() || comparison.options.by_length ? 1000 : 1;
  for (const ComparedSide* side : {&comparison.before, &comparison.after}) {
    for (const ComparedRun& run : *side) resolution = std::max(resolution, run.calls.profile.resolution);
  }
  return resolution;
}

}  // namespace

ComparedRun::ComparedRun(std::string input, const ProfileRequest& request)
    : name(std::move(input)), calls(request.with(Detail::kStacks)) {}

Change::Verdict Change::verdict() const {
  if (std::abs(difference()) <= noise) return Verdict::kUnchanged;
  if (before == 0 || after == 0) return before == 0 ? Verdict::kNew : Verdict::kGone;
  return after > before ? Verdict::kGrew : Verdict::kShrank;
}

std::string_view name_of(Change::Verdict verdict) {
  constexpr std::string_view kNames[] = {"unchanged", "grew", "shrank", "new", "gone"};
  return kNames[static_cast<size_t>(verdict)];
}

double Comparison::scale_of(const ComparedRun& run) const {
  const Profile& profile = run.calls.profile;
  // A heap is no sum over time.
  if (!options.by_length || options.by_shares || profile.request.measure == Measure::kLive ||
      profile.coverage.length() <= 0)
    return 1;
  return static_cast<double>(before.front().calls.profile.coverage.length()) /
         static_cast<double>(profile.coverage.length());
}

std::vector<Comparison::Row> Comparison::ranked() const {
  const auto clarity = [](const Change& change) {
    return change.verdict() == Change::Verdict::kUnchanged ? 0 : std::abs(change.difference()) / change.noise;
  };
  std::vector<Row> order = rows;
  std::ranges::stable_sort(order, std::greater<>(),
                           [&](const Row& row) { return std::pair(clarity(row.self), clarity(row.total)); });
  return order;
}

Result<std::unique_ptr<Comparison>> Comparison::make(const ComparedSide& before, const ComparedSide& after,
                                                     Options options) {
  const Result<Unit> unit = common_unit(before, after, options.by_shares);
  if (!unit) return unit.error();
  auto made = std::make_unique<Comparison>(Comparison{before, after, options, *unit});
  Comparison& self = *made;
  self.resolution = resolution_of(self);
  const MatchedFunctions matched = add_calls(self);
  const size_t common = self.calls.nodes().size();
  SideAmounts later = add_side(after, matched, common, self);
  SideAmounts earlier = add_side(before, matched, common, self);
  self.self_before.resize(self.calls.nodes().size());
  self.grain_before = earlier.grain;
  self.grain_after = later.grain;
  self.wholes_before = earlier.wholes;
  self.wholes_after = later.wholes;
  add_changes(self, earlier, later);
  const auto rank = [](const Row& row) {
    return std::tuple(row.self.verdict() != Change::Verdict::kUnchanged, std::abs(row.self.difference()),
                      row.self.after, std::abs(row.total.difference()));
  };
  std::sort(self.rows.begin(), self.rows.end(), [&](const Row& left, const Row& right) {
    return rank(left) != rank(right) ? rank(left) > rank(right)
                                     : self.functions[left.function] < self.functions[right.function];
  });
  return made;
}

}  // namespace nfr::analysis
