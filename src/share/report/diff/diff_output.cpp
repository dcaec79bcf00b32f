#include "report/diff/diff_output.hpp"

#include <fmt/format.h>

#include "report/coverage_text.hpp"
#include "report/name_fitting.hpp"
#include "report/page/flame_tree.hpp"
#include "report/totals.hpp"
#include "report/view/function_rows.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::report {
namespace {

constexpr std::string_view kUnitNames[] = {"nanoseconds", "samples", "bytes", "shares", "events"};

std::string amount_text(const analysis::Comparison& comparison, double amount) {
  const int64_t whole = consumer::to_integer(std::round(amount));
  switch (comparison.unit) {
    case analysis::Comparison::Unit::kNanoseconds: return format_duration(whole);
    case analysis::Comparison::Unit::kBytes: return format_size(static_cast<uint64_t>(whole));
    case analysis::Comparison::Unit::kShares:
      return fmt::format("{:.1f}%", 100 * amount / static_cast<double>(comparison.resolution));
    default: return format_fraction(static_cast<uint64_t>(whole), comparison.resolution);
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

std::string name_of_side(const analysis::ComparedSide& side) {
  return side.size() == 1 ? side.front().name
                          : fmt::format("{} and {} more", side.front().name, side.size() - 1);
}

std::string describe_side(const analysis::Comparison& comparison, const analysis::ComparedSide& side,
                          const std::vector<double>& wholes) {
  const std::string name = printable(name_of_side(side));
  if (side.size() > 1 && comparison.options.by_shares) return name + '\n';
  if (side.size() > 1)
    return fmt::format("{}, {} runs of {} to {}\n", name, side.size(),
                       amount_text(comparison, std::ranges::min(wholes)),
                       amount_text(comparison, std::ranges::max(wholes)));
  const analysis::Profile& profile = side.front().calls.profile;
  const std::string covered = describe_coverage(profile.coverage);
  return fmt::format("{}, {}\n{}", name, describe_total(profile),
                     covered.empty() ? "" : "        " + covered + '\n');
}

std::string describe_runs(const analysis::Comparison& comparison) {
  const analysis::Change& whole = comparison.whole;
  std::string text = "Before: " + describe_side(comparison, comparison.before, comparison.wholes_before) +
                     "After:  " + describe_side(comparison, comparison.after, comparison.wholes_after);
  const auto is_scaled = [&](const analysis::ComparedRun& run) { return comparison.scale_of(run) != 1; };
  if (std::ranges::any_of(comparison.before, is_scaled) || std::ranges::any_of(comparison.after, is_scaled))
    text += fmt::format("The figures are scaled to the first window's {}.\n",
                        format_duration(comparison.before.front().calls.profile.coverage.length()));
  if (comparison.has_several_runs())
    text += "The figures are means of the runs, and the noise follows from their spread.\n";
  if (comparison.unit == analysis::Comparison::Unit::kShares)
    return text + "These are shares: where one grows, the others shrink.\n";
  return text + fmt::format("In all: {}, {} ({}), with a noise of {}\n", analysis::name_of(whole.verdict()),
                            difference_text(comparison, whole), percent_text(whole),
                            amount_text(comparison, whole.noise));
}

std::string describe_doubts(const analysis::Comparison& comparison) {
  std::string text;
  for (const analysis::ComparedSide* side : {&comparison.before, &comparison.after}) {
    for (const analysis::ComparedRun& run : *side) {
      const std::string losses =
          has_notable_losses(run.calls.profile) ? describe_losses(run.calls.profile) : "";
      for (const std::string_view line : split(losses, "\n"))
        text += fmt::format("{}: {}\n", printable(run.name), line);
    }
  }
  const std::vector<std::string_view> modules(comparison.rebuilt_modules.begin(),
                                              comparison.rebuilt_modules.end());
  if (!modules.empty())
    text += fmt::format(
        "Functions without names cannot be matched between builds, and are [unnamed code] in: {}.\n",
        printable(join(modules, ", ")));
  return text;
}

using DiffRows = std::vector<analysis::Comparison::Row>;

DiffRows first_rows(DiffRows all, size_t rows) {
  if (rows > 0 && rows < all.size()) all.resize(rows);
  return all;
}

void write_change(const analysis::Change& change, double scale, Json& json) {
  json.member("before", static_cast<double>(change.before) / scale)
      .member("after", static_cast<double>(change.after) / scale)
      .key("percent");
  change.before == 0 ? json.raw("null")
                     : json.value(100 * change.difference() / static_cast<double>(change.before));
  json.member("noise", change.noise / scale).member("verdict", analysis::name_of(change.verdict()));
}

void write_rows(const analysis::Comparison& comparison, const DiffRows& rows, double scale, Json& json) {
  json.member("unit", kUnitNames[static_cast<size_t>(comparison.unit)]).key("rows").open('[');
  for (const analysis::Comparison::Row& row : rows) {
    const analysis::Function& function = comparison.functions[row.function];
    write_change(row.self, scale,
                 json.open('{').member("function", function.name).member("module", function.module));
    write_change(row.total, scale, json.key("total").open('{'));
    json.close('}').close('}');
  }
  json.close(']');
}

void write_side(const analysis::ComparedSide& side, Json& json) {
  if (side.size() > 1) json.open('{').key("runs").open('[');
  for (const analysis::ComparedRun& run : side) {
    write_totals(run.calls.profile, json.open('{').member("file", run.name));
    json.close('}');
  }
  if (side.size() > 1) json.close(']').close('}');
}

void write_gate(const analysis::Comparison& comparison, const analysis::Gate& gate, Json& json) {
  json.open('{').member("verdict", !gate.excesses.empty() ? "failed"
                                   : gate.is_too_thin()   ? "unsure"
                                                          : "passed");
  json.member("limit", gate.limit).member("least_visible", gate.least_visible);
  if (gate.runs_needed > 0) json.member("runs_needed", gate.runs_needed);
  if (gate.samples_factor > 0) json.member("samples_factor", gate.samples_factor);
  json.key("grown").open('[');
  for (const analysis::Gate::Excess& excess : gate.excesses)
    excess.function ? json.value(comparison.functions[*excess.function].name) : json.raw("null");
  json.close(']').close('}');
}

}  // namespace

std::string diff_text(const analysis::Comparison& comparison, size_t rows, size_t width) {
  std::vector<FunctionRow> shown;
  for (const auto& [function, self, total] : first_rows(comparison.ranked(), rows)) {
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

std::string diff_json(const analysis::Comparison& comparison, size_t rows, const analysis::Gate* gate) {
  const auto scale = static_cast<double>(comparison.resolution);
  std::string text;
  Json json(text);
  write_side(comparison.before, json.open('{').key("before"));
  write_side(comparison.after, json.key("after"));
  if (gate != nullptr) write_gate(comparison, *gate, json.key("gate"));
  write_change(comparison.whole, scale, json.key("whole").open('{'));
  write_rows(comparison, first_rows(comparison.rows, rows), scale, json.close('}'));
  json.close('}');
  return text + '\n';
}

std::string diff_html(analysis::Comparison& comparison, const PageOrigin& origin) {
  const FlameTree tree(comparison.functions, comparison.calls);
  Page page{.title = name_of_side(comparison.before) + " → " + name_of_side(comparison.after),
            .scripts = {"table.js", "change.js", "diff_page.js"}};
  page.body = "<header>" + element("p", "brand", "Comparison") + element("h1", "", page.title) +
              paragraphs("subtitle", describe_runs(comparison)) + filters_markup(origin) +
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
  const analysis::Change& whole = comparison.whole;
  const double mean =
      std::max((static_cast<double>(whole.before) + static_cast<double>(whole.after)) / 2, 1.0);
  json.member("spread", comparison.has_several_runs() ? whole.noise / mean : 0.0)
      .member("resolution", comparison.resolution);
  write_rows(comparison, first_rows(comparison.ranked(), kMaxRows), 1, json);
  json.close('}');
  return html_document(page);
}

std::string describe_excess(const analysis::Comparison& comparison, const analysis::Gate& gate) {
  constexpr size_t kMaxListed = 10;
  const size_t count = gate.excesses.size();
  std::string text;
  for (const analysis::Gate::Excess& excess : std::span(gate.excesses).first(std::min(count, kMaxListed))) {
    text += fmt::format(
        "{}{}, {}\n", excess.function ? short_name(comparison.functions[*excess.function].name) : "the whole",
        excess.with_callees ? " with its callees" : "", change_text(comparison, excess.change));
  }
  return count > kMaxListed ? text + fmt::format("and {} more\n", count - kMaxListed) : text;
}

std::string describe_thinness(const analysis::Gate& gate) {
  const std::string need =
      gate.runs_needed > 0 ? fmt::format("about {} runs a side, or steadier ones", gate.runs_needed)
                           : fmt::format("about {:g} times the samples, or several runs a side",
                                         gate.samples_factor < 10 ? std::ceil(10 * gate.samples_factor) / 10
                                                                  : std::round(gate.samples_factor));
  return fmt::format(
      "the data is too thin for {:g}%: the whole could grow by {:.1f}% within the noise.\nIt needs {}.",
      100 * gate.limit, 100 * gate.least_visible, need);
}

}  // namespace nfr::report
