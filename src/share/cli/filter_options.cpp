#include "cli/filter_options.hpp"

#include <fmt/format.h>

#include "analysis/idle_threads.hpp"
#include "analysis/span_choice.hpp"
#include "cli/input.hpp"
#include "utilities/calendar.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::cli {
namespace {

using FilterTime = std::optional<analysis::Filter::Time>;

Result<FilterTime> parse_filter_time(std::string_view option, const std::string& text,
                                     const std::vector<std::string>& paths) {
  if (text.empty()) return FilterTime();
  const auto refuse = [&](const Error& error) { return Error{fmt::format("{}: {}", option, error.message)}; };
  const bool is_from_end = text.starts_with('-');
  if (!is_from_end && text.find(':') == std::string::npos) {
    const Result<Nanos> offset = parse_duration(text);
    if (!offset) return refuse(offset.error());
    return FilterTime({*offset, true});
  }
  const bool has_date = text.find_first_of("T ") != std::string::npos;
  const Result<Nanos> end = is_from_end || !has_date ? end_of_recordings(paths) : Nanos{0};
  if (!end) return refuse({end.error().message + ". Give a time from its start, such as 10s."});
  const Result<Nanos> time = parse_point_in_time(text, *end + (is_from_end ? 0 : kMinute));
  if (!time) return refuse(time.error());
  return FilterTime({*time, false});
}

// As far as can be told without the recording.
bool are_in_order(const FilterTime& begin, const FilterTime& end) {
  return !begin || !end || begin->is_from_start != end->is_from_start || begin->value < end->value;
}

std::vector<std::string_view> counter_names() {
  std::vector<std::string_view> names;
  for (const analysis::MeasureInfo& row : analysis::kMeasures) {
    if (row.counts_events()) names.push_back(row.name);
  }
  return names;
}

std::string option_for(const PlacementPart& part) { return "--" + std::string(part.name); }

// In the order of analysis::Root, from its second on.
constexpr std::string_view kRoots[] = {"process", "thread", "cgroup", "container", "pod", "unit"};

Result<std::shared_ptr<const std::set<analysis::ThreadIdentity::Key>>> find_idle_threads(
    const std::vector<std::string>& paths) {
  analysis::IdleThreads idle;
  const Result<uint64_t> chunks = read_ahead(paths, consumer::adder_of(idle));
  if (!chunks) return Error{fmt::format("--hide-idle: {}.", chunks.error().message)};
  auto threads = std::make_shared<const std::set<analysis::ThreadIdentity::Key>>(idle.find());
  // Without chunks, the command itself says what is wrong with the input.
  if (threads->empty() && *chunks > 0)
    note("no thread is idle by the wall-clock samples, which `nfr record --wall` takes.");
  return threads;
}

}  // namespace

void FilterOptions::declare(Options& options) {
  options.group("Filters");
  options.option("--begin", "TIME", begin_,
                 "Only from TIME: 10s after the start, -10s before the end, or 21:30:05");
  options.option("--end", "TIME", end_, "Only up to TIME");
  options.repeated_option("--thread", "NAME", filter_.threads, "Only these threads, by name, glob or id");
  options.repeated_option("--process", "NAME", filter_.processes,
                          "Only these processes, by name, glob or id");
  for (size_t part = 0; part < kPlacementPartCount; part++)
    options.repeated_option(option_for(kPlacementParts[part]), "NAME", filter_.places[part],
                            std::string(kPlacementParts[part].help));
  options.repeated_option("--include", "PATTERN", filter_.includes,
                          "Only stacks with such a function or module");
  options.repeated_option("--exclude", "PATTERN", filter_.excludes,
                          "No stacks with such a function or module");
  options.option("--during", "EVENT", during_,
                 "Only what a thread did during such an event, as in http.Request");
  options.repeated_option("--where", "FIELD=VALUE", conditions_,
                          "Only during those with this value; * stands for any part");
  options.option("--slower-than", "TIME", slower_than_, "Only during those that took this long");
  options.group("");
}

// An event is written when it ends, perhaps chunks after its samples, so this reads the inputs a first time.
Result<std::shared_ptr<const analysis::Stretches>> FilterOptions::find_stretches(
    const std::vector<std::string>& paths) const {
  if (during_.empty() && conditions_.empty() && slower_than_.empty()) return {};
  if (during_.empty())
    return Error{"--where and --slower-than pick among the events of --during, which is missing."};
  const Result<Nanos> least = slower_than_.empty() ? 0 : parse_duration(slower_than_);
  if (!least) return Error{"--slower-than: " + least.error().message};
  std::vector<analysis::SpanChoice::Condition> conditions;
  for (const std::string& text : conditions_) {
    const size_t equals = text.find('=');
    if (equals == 0 || equals == std::string::npos)
      return Error{fmt::format("--where takes FIELD=VALUE, not '{}'.", text)};
    conditions.push_back({text.substr(0, equals), text.substr(equals + 1)});
  }
  analysis::SpanChoice choice(during_, std::move(conditions), *least);
  const Result<uint64_t> chunks = read_ahead(paths, consumer::visitor_of(choice));
  if (!chunks) return Error{fmt::format("--during: {}.", chunks.error().message)};
  // The command itself says what is wrong with the input.
  if (*chunks == 0) return std::make_shared<const analysis::Stretches>();
  auto stretches = choice.stretches();
  if (!stretches) return Error{fmt::format("--during: {}.", stretches.error().message)};
  if (choice.chosen() == 0) note(fmt::format("no {} event passes --where and --slower-than.", during_));
  return stretches;
}

Result<analysis::Filter> FilterOptions::resolve(const std::vector<std::string>& paths) const {
  const Result<FilterTime> begin = parse_filter_time("--begin", begin_, paths);
  if (!begin) return begin.error();
  const Result<FilterTime> end = parse_filter_time("--end", end_, paths);
  if (!end) return end.error();
  const auto during = find_stretches(paths);
  if (!during) return during.error();
  analysis::Filter filter = filter_;
  filter.during = *during;
  filter.begin = *begin;
  filter.end = *end;
  if (!are_in_order(*begin, *end))
    return Error{fmt::format("--begin {} is not before --end {}.", begin_, end_)};
  return filter;
}

std::vector<std::pair<std::string, std::string>> FilterOptions::given() const {
  std::vector<std::pair<std::string, std::string>> all;
  const auto add = [&](const std::string& option, const std::vector<std::string>& values) {
    for (const std::string& value : values) {
      if (!value.empty()) all.emplace_back(option, value);
    }
  };
  add("--begin", {begin_});
  add("--end", {end_});
  add("--thread", filter_.threads);
  add("--process", filter_.processes);
  for (size_t part = 0; part < kPlacementPartCount; part++)
    add(option_for(kPlacementParts[part]), filter_.places[part]);
  add("--include", filter_.includes);
  add("--exclude", filter_.excludes);
  add("--during", {during_});
  add("--where", conditions_);
  add("--slower-than", {slower_than_});
  return all;
}

void ProfileOptions::declare(Options& options) {
  options.flag("--native", shows_native_, "Also the frames of an interpreter's own C functions");
  options.group("What to count, in place of CPU time");
  for (const analysis::MeasureInfo& row : analysis::kMeasures) {
    if (!row.flag.empty() && !row.counts_events())
      options.flag(std::string(row.flag), is_chosen_[static_cast<size_t>(row.measure)],
                   std::string(row.help));
  }
  options.option("-e,--event", "COUNTER", counter_, "What `nfr record -e` has counted, as in page-faults");
  options.suggest("--event", counter_names());
  options.group("Filters");
  options.flag("--hide-idle", hides_idle_,
               "No threads that only slept in one place, by their wall-clock samples");
  filters_.declare(options);
}

void ProfileOptions::declare_root(Options& options) {
  options.option("--by", "WHAT", root_,
                 "Put each stack on its process, thread, cgroup, container, pod or unit");
  options.suggest("--by", kRoots);
}

std::vector<std::pair<std::string, std::string>> ProfileOptions::given() const {
  std::vector<std::pair<std::string, std::string>> all = filters_.given();
  if (shows_native_) all.emplace_back("--native", "");
  if (hides_idle_) all.emplace_back("--hide-idle", "");
  return all;
}

Result<analysis::ProfileRequest> ProfileOptions::resolve(const std::vector<std::string>& paths) const {
  if (const Result<size_t> known = counter_.empty() ? 0 : parse_choice("--event", counter_, counter_names());
      !known)
    return known.error();
  const analysis::MeasureInfo* chosen = analysis::kMeasures;
  for (const analysis::MeasureInfo& row : analysis::kMeasures) {
    if (!is_chosen_[static_cast<size_t>(row.measure)] && row.name != counter_) continue;
    if (!chosen->flag.empty())
      return Error{fmt::format("{} and {} exclude each other.", chosen->flag, row.flag)};
    chosen = &row;
  }
  Result<analysis::Filter> filter = filters_.resolve(paths);
  if (!filter) return filter.error();
  analysis::ProfileRequest request{chosen->measure, std::move(*filter)};
  request.filter.shows_native = shows_native_;
  if (hides_idle_) {
    const auto idle = find_idle_threads(paths);
    if (!idle) return idle.error();
    request.filter.hidden_threads = *idle;
  }
  if (!root_.empty()) {
    const Result<size_t> root = parse_choice("--by", root_, kRoots);
    if (!root) return root.error();
    request.root = static_cast<analysis::Root>(*root + 1);
  }
  if (const Status possible = request.check(); !possible) return Error{possible.error().message + '.'};
  return request;
}

Status set_window(analysis::Filter& filter, std::string_view option, const std::string& window,
                  const std::vector<std::string>& paths) {
  if (filter.begin || filter.end) return Error{"windows of time take the place of --begin and --end."};
  const size_t dots = window.find("..");
  const Result<FilterTime> begin = parse_filter_time(option, window.substr(0, dots), paths);
  const Result<FilterTime> end = begin ? parse_filter_time(option, window.substr(dots + 2), paths) : begin;
  if (!end) return end.error();
  if (!are_in_order(*begin, *end))
    return Error{fmt::format("{} {} does not begin before it ends.", option, window)};
  filter.begin = *begin;
  filter.end = *end;
  return {};
}

Result<size_t> parse_choice(std::string_view option, const std::string& text,
                            std::span<const std::string_view> choices) {
  const auto found = std::ranges::find(choices, text);
  if (found != choices.end()) return static_cast<size_t>(found - choices.begin());
  return Error{fmt::format("{} takes {} or {}, not '{}'{}.", option,
                           join(choices.first(choices.size() - 1), ", "), choices.back(), text,
                           suggestion(text, choices))};
}

Result<size_t> parse_count(std::string_view option, const std::string& text, size_t least,
                           std::string_view what) {
  constexpr size_t kMaxCount = INT32_MAX;
  const std::optional<size_t> count = parse_number<size_t>(text);
  if (count && *count >= least) return std::min(*count, kMaxCount);
  return Error{fmt::format("{} takes {}, {} or more, not '{}'.", option, what, least, text)};
}

}  // namespace nfr::cli
