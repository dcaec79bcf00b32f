#include "analysis/comparison.hpp"

#include <fmt/core.h>

#include <cmath>

#include "utilities/text.hpp"

namespace nfr::analysis {
namespace {

// The agent's timers fire on the kernel's tick, commonly this far apart, however many samples that makes.
constexpr Nanos kUsualTick = 4 * kMillisecond;

std::set<std::string> modules_of(const ComparedRun& run) {
  std::set<std::string> modules;
  const FunctionTable& functions = run.calls.profile.functions;
  for (FunctionId id = 0; id < functions.size(); id++) modules.insert(functions[id].module);
  for (const auto& [key, library] : run.about.libraries) modules.emplace(base_name(library.path));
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

// Gives the functions of two runs names that are equal where the code is the same.
class Matcher {
 public:
  explicit Matcher(Comparison& comparison)
      : comparison_(comparison),
        modules_before_(modules_of(comparison.before)),
        modules_after_(modules_of(comparison.after)) {}

  // The later run must come first: its modules give their names to renamed ones.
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
    for (const ComparedRun* run : {&comparison_.before, &comparison_.after}) {
      for (const auto& [key, library] : run->about.libraries) {
        // A SONAME is the start of its file's name.
        const std::string_view file = base_name(library.path);
        if (file == module || file.starts_with(module + '.')) build_ids.insert(library.build_id);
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

// What one count weighs on average.
double weight_of_count(const Profile& profile, Comparison::Unit unit) {
  const auto counts = static_cast<double>(std::max<uint64_t>(profile.samples, 1));
  if (unit == Comparison::Unit::kShares) return Comparison::kWholeShare / counts;
  return profile.sampled_time > 0 ? static_cast<double>(profile.sampled_time) / counts : 1;
}

double grain_of(const CallProfile& calls, Comparison::Unit unit) {
  const Profile& profile = calls.profile;
  double counts = 1;
  if (!profile.measure().counts_samples() && profile.observations > 0)
    counts = static_cast<double>(profile.samples) / static_cast<double>(profile.observations);
  if (profile.request.measure == Measure::kCpu && profile.source == "agent" && profile.interval > 0)
    counts = std::max(1.0, static_cast<double>(kUsualTick) / static_cast<double>(profile.interval));
  return counts * weight_of_count(profile, unit);
}

// Adds a run to the common tree, and gives its amounts by function.
FunctionCounts add_run(const ComparedRun& run, Matcher& matcher, Comparison& comparison, uint64_t& whole) {
  const Profile& profile = run.calls.profile;
  std::vector<FunctionId> matched;
  for (FunctionId id = 0; id < profile.functions.size(); id++)
    matched.push_back(matcher.match(profile.functions[id]));
  const std::span<const CallTree::Node> nodes = run.calls.calls.nodes();
  const double weight = weight_of_count(profile, comparison.unit);
  std::vector<CallTree::NodeId> places(nodes.size());
  std::vector<FunctionId> frames;
  FunctionCounts counts;
  for (size_t id = 1; id < nodes.size(); id++) {
    places[id] = comparison.calls.child(places[nodes[id].parent], matched[nodes[id].frame]);
    if (nodes[id].self == 0) continue;
    const auto amount = static_cast<uint64_t>(
        comparison.unit == Comparison::Unit::kNanoseconds && profile.sampled_time > 0
            ? run.calls.self_time[id]
            : consumer::to_integer(std::round(static_cast<double>(nodes[id].self) * weight)));
    comparison.calls.add_samples(places[id], amount);
    comparison.self_before.resize(comparison.calls.nodes().size());
    if (&run == &comparison.before) comparison.self_before[places[id]] += amount;
    comparison.calls.frames_of(places[id], frames);
    counts.add(frames, amount);
    whole += amount;
  }
  return counts;
}

Result<Comparison::Unit> common_unit(const ComparedRun& before, const ComparedRun& after, bool by_shares) {
  for (const ComparedRun* run : {&before, &after}) {
    if (run->calls.profile.samples == 0)
      return Error{fmt::format("cannot compare {}, which has no samples.", run->name)};
  }
  const bool has_time = before.calls.profile.sampled_time > 0;
  if (by_shares) return Comparison::Unit::kShares;
  if (before.calls.profile.measure().counts_bytes()) return Comparison::Unit::kBytes;
  if (!before.calls.profile.measure().counts_samples()) return Comparison::Unit::kNanoseconds;
  if (has_time == (after.calls.profile.sampled_time > 0))
    return has_time ? Comparison::Unit::kNanoseconds : Comparison::Unit::kSamples;
  return Error{
      fmt::format("the samples of {} stand for time, and those of {} do not say what they stand "
                  "for.\n--shares compares their shares.",
                  (has_time ? before : after).name, (has_time ? after : before).name)};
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

Change Comparison::change(uint64_t from, uint64_t to) const {
  return {from, to,
          deviations *
              std::sqrt(static_cast<double>(from) * grain_before + static_cast<double>(to) * grain_after)};
}

bool Comparison::exceeds(const Change& change, double limit) const {
  constexpr double kMinOfWhole = 0.01;
  const auto all = static_cast<double>(whole.before);
  // What is new may only have a new name, so it is held against the whole.
  const double base = change.before > 0 ? static_cast<double>(change.before) : all;
  return change.difference() > std::max({change.noise, limit * base, std::min(limit, kMinOfWhole) * all});
}

Result<std::unique_ptr<Comparison>> Comparison::make(const ComparedRun& before, const ComparedRun& after,
                                                     bool by_shares) {
  const Result<Unit> unit = common_unit(before, after, by_shares);
  if (!unit) return unit.error();
  auto made = std::make_unique<Comparison>(Comparison{before, after, *unit});
  Comparison& self = *made;
  Matcher matcher(self);
  std::map<FunctionId, std::pair<FunctionCount, FunctionCount>> amounts;
  for (const FunctionCount& count : add_run(after, matcher, self, self.whole.after).ranked(self.functions))
    amounts[count.function].second = count;
  for (const FunctionCount& count : add_run(before, matcher, self, self.whole.before).ranked(self.functions))
    amounts[count.function].first = count;
  self.self_before.resize(self.calls.nodes().size());

  self.grain_before = grain_of(before.calls, *unit);
  self.grain_after = grain_of(after.calls, *unit);
  // Among many functions some stray far by chance, so the bar rises with their number.
  self.deviations = std::max(3.0, std::sqrt(2 * std::log(20.0 * static_cast<double>(amounts.size() + 1))));
  self.whole = self.change(self.whole.before, self.whole.after);
  for (const auto& [function, both] : amounts)
    self.rows.push_back({function, self.change(both.first.self, both.second.self),
                         self.change(both.first.total, both.second.total)});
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
