#include "report/view/neighbours.hpp"

#include <fmt/format.h>

#include "report/name_fitting.hpp"
#include "report/totals.hpp"
#include "report/view/function_rows.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::report {
namespace {

constexpr size_t kNeighbourRows = 25;

}  // namespace

void Neighbours::add(const analysis::ChunkSamples& samples) {
  for (Tally* tally : {&whole_, &partial_}) {
    if (tally == &partial_ && whole_.total > 0) break;
    while (tally->is_chosen.size() < profile_.functions.size()) {
      const std::string& name =
          profile_.functions[static_cast<analysis::FunctionId>(tally->is_chosen.size())].name;
      tally->is_chosen.push_back(name == name_ || matches_glob(tally->glob, name));
    }
    for (const analysis::ChunkSamples::Stack& stack : samples.stacks)
      add(*tally, samples.frames_of(stack), stack.count);
  }
}

void Neighbours::add(Tally& tally, std::span<const analysis::FunctionId> frames, uint64_t count) {
  // Each list starts with a function that is never shown, so that no other gets any self.
  above_.assign(1, analysis::FunctionTable::kTruncated);
  below_.assign(1, analysis::FunctionTable::kTruncated);
  bool is_there = false;
  for (size_t i = 0; i < frames.size(); i++) {
    if (!tally.is_chosen[frames[i]]) continue;
    is_there = true;
    tally.found.insert(frames[i]);
    if (i > 0) below_.push_back(frames[i - 1]);
    if (i + 1 < frames.size()) above_.push_back(frames[i + 1]);
  }
  if (!is_there) return;
  tally.total += count;
  if (tally.is_chosen[frames[0]]) tally.self += count;
  tally.callers.add(above_, count);
  tally.callees.add(below_, count);
}

std::set<std::string_view> Neighbours::chosen_names() const {
  std::set<std::string_view> names;
  for (const analysis::FunctionId id : chosen().found) names.insert(profile_.functions[id].name);
  return names;
}

Status Neighbours::check_found() const {
  constexpr size_t kMaxSuggestionLength = 200;
  if (chosen().total > 0 || profile_.samples == 0) return {};
  std::vector<std::string_view> names;
  for (analysis::FunctionId id = 0; id < profile_.functions.size(); id++) {
    const std::string_view name = profile_.functions[id].name;
    names.push_back(name.substr(0, kMaxSuggestionLength));
    // People type a method without its class.
    const std::string_view own = name.substr(name.find_last_of(":.#") + 1);
    names.push_back(own.substr(0, std::min(own.find('<'), kMaxSuggestionLength)));
  }
  return Error{
      fmt::format("no sample has a function with '{}' in its name{}", name_, suggestion(name_, names))};
}

std::string Neighbours::format(const ViewOptions& options) const {
  constexpr size_t kMaxNamed = 5;
  const Tally& tally = chosen();
  const auto share = [](uint64_t part, uint64_t whole) {
    return format_share(static_cast<double>(part), static_cast<double>(whole));
  };
  const std::set<std::string_view> names = chosen_names();
  std::string text = fmt::format("{}: {} in total ({}), {} in itself ({}), of {}\n",
                                 short_name(names.size() == 1 ? *names.begin() : name_),
                                 format_amount(profile_, tally.total), share(tally.total, profile_.samples),
                                 format_amount(profile_, tally.self), share(tally.self, profile_.samples),
                                 describe_extent(profile_));
  if (names.size() > 1) {
    text += fmt::format("\nThese are {} together:\n", count_of(names.size(), "function"));
    size_t named = 0;
    for (auto name = names.begin(); named < options.rows_of(names.size(), kMaxNamed); ++name, named++)
      text += "  " + fit_name(printable(*name), options.width - 2) + '\n';
    text += more_rows(named, names.size(), "function");
  }
  for (const auto& [heading, counts] :
       {std::pair("Called by", &tally.callers), std::pair("Calls", &tally.callees)}) {
    const std::vector<analysis::FunctionCount> all = counts->ranked(profile_.functions);
    std::vector<FunctionRow> rows;
    for (const analysis::FunctionCount& count :
         std::span(all).first(options.rows_of(all.size(), kNeighbourRows)))
      rows.push_back({{format_amount(profile_, count.total), share(count.total, tally.total)},
                      profile_.functions[count.function]});
    if (rows.empty()) continue;
    text += '\n' + format_function_rows({"Total", "     %"}, rows, options.width, heading) +
            more_rows(rows.size(), all.size(), "function");
  }
  return text;
}

void Neighbours::write(Json& json, const ViewOptions& options) const {
  const Tally& tally = chosen();
  json.member("function", name_).key("matches").array(chosen_names());
  json.member("self", tally.self).member("total", tally.total);
  for (const auto& [key, counts] :
       {std::pair("callers", &tally.callers), std::pair("callees", &tally.callees)}) {
    const std::vector<analysis::FunctionCount> all = counts->ranked(profile_.functions);
    json.key(key).open('[');
    for (const analysis::FunctionCount& count :
         std::span(all).first(options.rows_of(all.size(), kNeighbourRows))) {
      const analysis::Function& function = profile_.functions[count.function];
      json.open('{').member("function", function.name).member("module", function.module);
      json.member("total", count.total).close('}');
    }
    json.close(']');
  }
}

}  // namespace nfr::report
