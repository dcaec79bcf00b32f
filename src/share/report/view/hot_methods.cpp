#include "report/view/hot_methods.hpp"

#include <fmt/format.h>

#include "analysis/own_code.hpp"
#include "report/totals.hpp"
#include "report/view/function_rows.hpp"
#include "report/view/neighbours.hpp"
#include "utilities/text.hpp"

namespace nfr::report {
namespace {

using analysis::Grouping;

constexpr size_t kDefaultRows = 25;

std::string with_losses(const std::string& text, const analysis::Profile& profile) {
  const std::string losses = describe_losses(profile) + describe_unnamed(profile);
  return losses.empty() ? text : text + (profile.samples > 0 ? "\n" : "") + losses;
}

std::vector<std::string> figures_of(const analysis::Profile& profile,
                                    std::initializer_list<uint64_t> counts) {
  std::vector<std::string> figures;
  for (const uint64_t count : counts) {
    figures.push_back(format_amount(profile, count));
    figures.push_back(format_share(static_cast<double>(count), static_cast<double>(profile.samples)));
  }
  return figures;
}

std::string function_table(const analysis::Profile& profile, const analysis::FunctionCounts& counts,
                           const analysis::HottestLines& lines, const ViewOptions& options) {
  const std::vector<analysis::FunctionCount> all = counts.ranked(profile.functions);
  // Waits and allocations end in a few functions, and their many callers would fill the table.
  const bool needs_self = profile.request.measure != analysis::Measure::kCpu && !options.limit;
  std::vector<FunctionRow> rows;
  for (const analysis::FunctionCount& count :
       std::span(all).first(options.rows_of(all.size(), kDefaultRows))) {
    if (needs_self && count.self == 0) break;
    rows.push_back({figures_of(profile, {count.self, count.total}), profile.functions[count.function]});
    if (const uint32_t line = lines.of(count.function))
      rows.back().function.module += fmt::format(":{}", line);
  }
  return format_function_rows({" Self", "     %", "Total", "     %"}, rows, options.width) +
         more_rows(rows.size(), all.size(), "function");
}

analysis::Function label_of_group(const analysis::GroupCounts::Row& row, Grouping grouping) {
  constexpr std::string_view kUnknown[] = {"",          "[no process]", "[no thread]",  "[no module]",
                                           "[no file]", "[no line]",    "[no cgroup]",  "[no container]",
                                           "[no pod]",  "[no unit]",    "[no own code]"};
  if (row.name.empty() && (row.number == 0 || grouping == Grouping::kLine))
    return {std::string(kUnknown[static_cast<size_t>(grouping)]), row.context};
  if (row.number == 0) return {row.name, row.context};
  if (grouping == Grouping::kLine) return {fmt::format("{}:{}", row.name, row.number), row.context};
  return {fmt::format("{} ({}{})", row.name, grouping == Grouping::kProcess ? "pid " : "", row.number),
          row.context};
}

std::string group_table(const analysis::Profile& profile, const analysis::GroupCounts& groups,
                        Grouping grouping, const ViewOptions& options, size_t default_rows) {
  constexpr std::pair<std::string_view, std::string_view> kHeadings[] = {
      {},
      {"Process", ""},
      {"Thread", "Process"},
      {"Module", ""},
      {"File", "Module"},
      {"Line", "Function"},
      {"Cgroup", ""},
      {"Container", ""},
      {"Pod", ""},
      {"Unit", ""},
      {"Innermost own function", "Module"}};
  const bool has_total = grouping >= Grouping::kModule && grouping <= Grouping::kLine;
  std::vector<analysis::GroupCounts::Row> all = groups.ranked();
  if (!has_total) std::erase_if(all, [](const analysis::GroupCounts::Row& row) { return row.self == 0; });
  std::vector<FunctionRow> rows;
  for (const analysis::GroupCounts::Row& row :
       std::span(all).first(options.rows_of(all.size(), default_rows))) {
    rows.push_back({has_total ? figures_of(profile, {row.self, row.total}) : figures_of(profile, {row.self}),
                    label_of_group(row, grouping)});
  }
  std::vector<std::string> headings{"Total", "     %"};
  if (has_total) headings.insert(headings.begin(), {" Self", "     %"});
  const auto [heading, context] = kHeadings[static_cast<size_t>(grouping)];
  return format_function_rows(headings, rows, options.width, heading, context) +
         more_rows(rows.size(), all.size(), "row");
}

std::string with_heading(const analysis::Profile& profile, const std::string& tables) {
  return with_losses(profile.samples == 0 ? why_empty(profile) + '\n'
                                          : "Hot methods: " + describe_extent(profile) + "\n\n" + tables,
                     profile);
}

class HotMethodsView final : public View {
 public:
  explicit HotMethodsView(const ViewOptions& options) : options_(options) {
    if (!options.function.empty()) {
      neighbours_.emplace(profile_, options.function);
    } else if (grouping() != Grouping::kFunction) {
      groups_.emplace(profile_, grouping());
    }
  }

  Result<consumer::Merge> read(const consumer::Chunk& chunk) override {
    return profile_.read(chunk, [this](const analysis::ChunkSamples& samples) { add(samples); });
  }

  Status write(const TextSink& sink) override {
    profile_.finish([this](const analysis::ChunkSamples& samples) { add(samples); });
    if (Status found = neighbours_ ? neighbours_->check_found() : Status(); !found) return found;
    sink(options_.json ? as_json() : as_text());
    return {};
  }

 private:
  // Waits and allocations end in a library, so a second table says who asked for them.
  Grouping grouping() const {
    const bool adds_callers = options_.grouping == Grouping::kFunction &&
                              options_.measure != analysis::Measure::kCpu && !options_.json;
    return adds_callers ? Grouping::kCaller : options_.grouping;
  }

  void add(const analysis::ChunkSamples& samples) {
    if (neighbours_) return neighbours_->add(samples);
    if (groups_) groups_->add(samples);
    if (options_.grouping != Grouping::kFunction) return;
    counts_.add(samples);
    lines_.add(samples, profile_.functions);
  }

  bool ends_in_libraries() const {
    return std::ranges::any_of(counts_.ranked(profile_.functions), [&](const analysis::FunctionCount& count) {
      return count.self > 0 && !analysis::is_own_code(profile_.functions[count.function], "");
    });
  }

  std::string as_text() const {
    constexpr size_t kCallerRows = 10;
    if (neighbours_ && profile_.samples > 0) return with_losses(neighbours_->format(options_), profile_);
    if (options_.grouping != Grouping::kFunction)
      return with_heading(profile_, group_table(profile_, *groups_, grouping(), options_, kDefaultRows));
    std::string tables = function_table(profile_, counts_, lines_, options_);
    if (groups_ && ends_in_libraries())
      tables += '\n' + group_table(profile_, *groups_, grouping(), options_, kCallerRows);
    return with_heading(profile_, tables);
  }

  void write_functions(Json& json) const {
    const std::vector<analysis::FunctionCount> all = counts_.ranked(profile_.functions);
    for (const analysis::FunctionCount& count :
         std::span(all).first(options_.rows_of(all.size(), kDefaultRows))) {
      const analysis::Function& function = profile_.functions[count.function];
      json.open('{').member("function", function.name).member("module", function.module);
      if (function.is_interpreted())
        json.member("file", function.module).member("line", lines_.of(count.function));
      json.member("self", count.self).member("total", count.total).close('}');
    }
  }

  void write_groups(Json& json) const {
    // Of the name, the context and the number.
    constexpr std::array<std::string_view, 3> kKeys[] = {
        {},         {"process", "", "pid"}, {"thread", "process", "tid"},
        {"module"}, {"file", "module"},     {"file", "function", "line"},
        {"cgroup"}, {"container"},          {"pod"},
        {"unit"},   {"function", "module"}};
    const auto& [name, context, number] = kKeys[static_cast<size_t>(grouping())];
    const std::vector<analysis::GroupCounts::Row> all = groups_->ranked();
    for (const analysis::GroupCounts::Row& row :
         std::span(all).first(options_.rows_of(all.size(), kDefaultRows))) {
      json.open('{').member(name, row.name);
      if (!number.empty()) json.member(number, row.number);
      if (!context.empty()) json.member(context, row.context);
      json.member("self", row.self).member("total", row.total).close('}');
    }
  }

  std::string as_json() const {
    std::string text;
    Json json(text);
    write_totals(profile_, json.open('{').member("view", kHotMethods));
    if (neighbours_) {
      neighbours_->write(json, options_);
    } else {
      json.member("by", kGroupingNames[static_cast<size_t>(grouping())]).key("rows").open('[');
      groups_ ? write_groups(json) : write_functions(json);
      json.close(']');
    }
    json.close('}');
    return text + '\n';
  }

  const ViewOptions options_;
  analysis::Profile profile_{options_.with(analysis::detail_for(grouping()))};
  analysis::FunctionCounts counts_;
  analysis::HottestLines lines_;
  std::optional<analysis::GroupCounts> groups_;
  std::optional<Neighbours> neighbours_;
};

}  // namespace

std::unique_ptr<View> make_hot_methods(const ViewOptions& options) {
  return std::make_unique<HotMethodsView>(options);
}

std::string format_hot_methods(const analysis::Profile& profile, const analysis::FunctionCounts& counts,
                               const ViewOptions& options) {
  return with_heading(profile, function_table(profile, counts, {}, options));
}

}  // namespace nfr::report
