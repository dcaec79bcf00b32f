#include "report/diff/diff_output.hpp"

#include <fmt/core.h>

#include "report/page/flame_tree.hpp"
#include "report/page/page.hpp"
#include "report/totals.hpp"
#include "report/view/function_rows.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::report {
namespace {

constexpr std::string_view kUnitNames[] = {"nanoseconds", "samples", "bytes", "shares"};

std::string amount_text(const analysis::Comparison& comparison, double amount) {
  const int64_t whole = consumer::to_integer(std::round(amount));
  switch (comparison.unit) {
    case analysis::Comparison::Unit::kNanoseconds: return format_duration(whole);
    case analysis::Comparison::Unit::kBytes: return format_size(static_cast<uint64_t>(whole));
    case analysis::Comparison::Unit::kShares:
      return fmt::format("{:.1f}%", 100 * amount / analysis::Comparison::kWholeShare);
    default: return format_count(static_cast<uint64_t>(whole));
  }
}

std::string difference_text(const analysis::Comparison& comparison, const analysis::Change& change) {
  const double difference = change.difference();
  return (difference > 0 ? "+" : difference < 0 ? "-" : "") + amount_text(comparison, std::abs(difference));
}

std::string percent_text(const analysis::Change& change) {
  return change.before == 0
             ? ""
             : fmt::format("{:+.0f}%", 100 * change.difference() / static_cast<double>(change.before));
}

std::string change_text(const analysis::Comparison& comparison, const analysis::Change& change) {
  return fmt::format("from {} to {}{}", amount_text(comparison, static_cast<double>(change.before)),
                     amount_text(comparison, static_cast<double>(change.after)),
                     change.before == 0 ? "" : " (" + percent_text(change) + ')');
}

std::string describe_runs(const analysis::Comparison& comparison) {
  const analysis::Change& whole = comparison.whole;
  std::string text =
      fmt::format("Before: {}, {}\nAfter:  {}, {}\n", printable(comparison.before.name),
                  describe_total(comparison.before.calls.profile), printable(comparison.after.name),
                  describe_total(comparison.after.calls.profile));
  if (comparison.unit == analysis::Comparison::Unit::kShares)
    return text + "These are shares: where one grows, the others shrink.\n";
  return text + fmt::format("In all: {}, {} ({}), with a noise of {}\n", analysis::name_of(whole.verdict()),
                            difference_text(comparison, whole), percent_text(whole),
                            amount_text(comparison, whole.noise));
}

std::string describe_doubts(const analysis::Comparison& comparison) {
  std::string text;
  for (const analysis::ComparedRun* run : {&comparison.before, &comparison.after}) {
    if (!has_notable_losses(run->calls.profile)) continue;
    const std::string losses = describe_losses(run->calls.profile);
    for (const std::string_view line : split(losses, "\n"))
      text += fmt::format("{}: {}\n", printable(run->name), line);
  }
  const std::vector<std::string_view> modules(comparison.rebuilt_modules.begin(),
                                              comparison.rebuilt_modules.end());
  if (!modules.empty())
    text += fmt::format(
        "Functions without names cannot be matched between builds, and are [unnamed code] in: {}.\n",
        printable(join(modules, ", ")));
  return text;
}

std::span<const analysis::Comparison::Row> first_rows(const analysis::Comparison& comparison, size_t rows) {
  return std::span(comparison.rows)
      .first(rows == 0 ? comparison.rows.size() : std::min(rows, comparison.rows.size()));
}

void write_change(const analysis::Change& change, double scale, Json& json) {
  json.member("before", static_cast<double>(change.before) / scale)
      .member("after", static_cast<double>(change.after) / scale)
      .key("percent");
  change.before == 0 ? json.raw("null")
                     : json.value(100 * change.difference() / static_cast<double>(change.before));
  json.member("noise", change.noise / scale).member("verdict", analysis::name_of(change.verdict()));
}

void write_rows(const analysis::Comparison& comparison, size_t rows, double scale, Json& json) {
  json.member("unit", kUnitNames[static_cast<size_t>(comparison.unit)]).key("rows").open('[');
  for (const analysis::Comparison::Row& row : first_rows(comparison, rows)) {
    const analysis::Function& function = comparison.functions[row.function];
    write_change(row.self, scale,
                 json.open('{').member("function", function.name).member("module", function.module));
    write_change(row.total, scale, json.key("total").open('{'));
    json.close('}').close('}');
  }
  json.close(']');
}

}  // namespace

std::string diff_text(const analysis::Comparison& comparison, size_t rows, size_t width) {
  std::vector<FunctionRow> shown;
  for (const auto& [function, self, total] : first_rows(comparison, rows)) {
    const bool total_changed = total.verdict() != analysis::Change::Verdict::kUnchanged;
    shown.push_back({{amount_text(comparison, static_cast<double>(self.before)),
                      amount_text(comparison, static_cast<double>(self.after)),
                      difference_text(comparison, self), percent_text(self),
                      amount_text(comparison, self.noise), std::string(analysis::name_of(self.verdict())),
                      total_changed ? difference_text(comparison, total) : "unchanged"},
                     comparison.functions[function]});
  }
  const std::string doubts = describe_doubts(comparison);
  return describe_runs(comparison) + '\n' +
         format_function_rows({"Before", "After", "Change", "    %", "Noise", "Self", "Total"}, shown,
                              width) +
         more_rows(shown.size(), comparison.rows.size(), "function") + (doubts.empty() ? "" : '\n' + doubts);
}

std::string diff_json(const analysis::Comparison& comparison, size_t rows) {
  const double scale =
      comparison.unit == analysis::Comparison::Unit::kShares ? analysis::Comparison::kWholeShare : 1;
  std::string text;
  Json json(text);
  json.open('{');
  for (const auto& [key, run] :
       {std::pair("before", &comparison.before), std::pair("after", &comparison.after)}) {
    write_totals(run->calls.profile, json.key(key).open('{').member("file", run->name));
    json.close('}');
  }
  write_change(comparison.whole, scale, json.key("whole").open('{'));
  write_rows(comparison, rows, scale, json.close('}'));
  json.close('}');
  return text + '\n';
}

std::string diff_html(analysis::Comparison& comparison) {
  const FlameTree tree(comparison.functions, comparison.calls);
  Page page{comparison.before.name + " → " + comparison.after.name, "", "", {"table.js", "diff_page.js"}};
  page.body = "<header>" + element("p", "brand", "Comparison") + element("h1", "", page.title) +
              paragraphs("subtitle", describe_runs(comparison)) +
              paragraphs("loss", describe_doubts(comparison) + tree.describe_folding()) + "</header>";
  std::vector<uint64_t> by_box(tree.boxes().size());
  for (analysis::CallTree::NodeId id = 1; id < comparison.self_before.size(); id++)
    by_box[tree.place_of(id)] += comparison.self_before[id];
  NumberStream before;
  for (const uint64_t amount : std::span(by_box).subspan(1)) before.add(amount);

  constexpr size_t kMaxRows = 5000;
  Json json(page.data);
  tree.write(json.open('{'), true);
  json.key("before").raw(before.text()).member("deviations", comparison.deviations);
  json.member("grainBefore", comparison.grain_before).member("grainAfter", comparison.grain_after);
  write_rows(comparison, kMaxRows, 1, json);
  json.close('}');
  return html_document(page);
}

std::string describe_excess(const analysis::Comparison& comparison, double limit) {
  constexpr size_t kMaxListed = 10;
  std::vector<std::string> lines;
  const auto check = [&](std::string_view what, const analysis::Change& change) {
    if (comparison.exceeds(change, limit))
      lines.push_back(fmt::format("{}, {}\n", printable(what), change_text(comparison, change)));
  };
  for (const analysis::Comparison::Row& row : comparison.rows)
    check(comparison.functions[row.function].name, row.self);
  check("the whole", comparison.whole);
  // The callers of those would only repeat them.
  if (lines.empty()) {
    for (const analysis::Comparison::Row& row : comparison.rows)
      check(comparison.functions[row.function].name + " with its callees", row.total);
  }
  std::string text;
  for (const std::string& line : std::span(lines).first(std::min(lines.size(), kMaxListed))) text += line;
  return lines.size() > kMaxListed ? text + fmt::format("and {} more\n", lines.size() - kMaxListed) : text;
}

}  // namespace nfr::report
