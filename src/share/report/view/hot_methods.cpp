#include "report/view/hot_methods.hpp"

#include <fmt/core.h>

#include "report/totals.hpp"
#include "report/view/function_rows.hpp"
#include "utilities/text.hpp"

namespace nfr::report {
namespace {

constexpr size_t kDefaultRows = 25;

std::string share_of(uint64_t part, uint64_t whole) {
  return format_share(static_cast<double>(part), static_cast<double>(whole));
}

std::string with_losses(const std::string& text, const analysis::Profile& profile) {
  const std::string losses = describe_losses(profile) + describe_unnamed(profile);
  return losses.empty() ? text : text + (profile.samples > 0 ? "\n" : "") + losses;
}

// The samples that pass through the functions of one name, by who called them and whom they called.
class Neighbours {
 public:
  Neighbours(const analysis::Profile& profile, std::string name)
      : profile_(profile), name_(std::move(name)) {}

  void add(const analysis::ChunkSamples& samples) {
    while (is_chosen_.size() < profile_.functions.size()) {
      const std::string& name = profile_.functions[static_cast<analysis::FunctionId>(is_chosen_.size())].name;
      is_chosen_.push_back(name == name_ || matches_glob(name_, name));
    }
    for (const analysis::ChunkSamples::Stack& stack : samples.stacks)
      add(samples.frames_of(stack), stack.count);
  }

  Status check_found() const {
    if (total_ > 0 || profile_.samples == 0) return {};
    std::vector<std::string_view> names;
    for (analysis::FunctionId id = 0; id < profile_.functions.size(); id++)
      names.push_back(std::string_view(profile_.functions[id].name).substr(0, kMaxSuggestionLength));
    return Error{fmt::format("no sample has the function '{}'{}. A * stands for any part of a name", name_,
                             suggestion(name_, names))};
  }

  std::string format(const ViewOptions& options) const {
    std::string text = fmt::format("{}: {} in total ({}), {} in itself ({}), of {}\n", printable(name_),
                                   format_amount(profile_, total_), share_of(total_, profile_.samples),
                                   format_amount(profile_, self_), share_of(self_, profile_.samples),
                                   describe_total(profile_));
    for (const auto& [heading, counts] : {std::pair("Called by", &callers_), std::pair("Calls", &callees_)}) {
      const std::vector<analysis::FunctionCount> all = ranked(*counts);
      std::vector<FunctionRow> rows;
      for (const analysis::FunctionCount& count :
           std::span(all).first(options.rows_of(all.size(), kDefaultRows))) {
        rows.push_back({{format_amount(profile_, count.total), share_of(count.total, total_)},
                        &profile_.functions[count.function]});
      }
      if (rows.empty()) continue;
      text += '\n' + format_function_rows({"Total", "     %"}, rows, options.width, heading) +
              more_rows(rows.size(), all.size(), "function");
    }
    return with_losses(text, profile_);
  }

  void write(Json& json, const ViewOptions& options) const {
    json.member("function", name_).member("self", self_).member("total", total_);
    for (const auto& [key, counts] : {std::pair("callers", &callers_), std::pair("callees", &callees_)}) {
      const std::vector<analysis::FunctionCount> all = ranked(*counts);
      json.key(key).open('[');
      for (const analysis::FunctionCount& count :
           std::span(all).first(options.rows_of(all.size(), kDefaultRows))) {
        const analysis::Function& function = profile_.functions[count.function];
        json.open('{').member("function", function.name).member("module", function.module);
        json.member("total", count.total).close('}');
      }
      json.close(']');
    }
  }

 private:
  static constexpr size_t kMaxSuggestionLength = 200;

  void add(std::span<const analysis::FunctionId> frames, uint64_t count) {
    // Each list starts with a function that is never shown, so that no other gets any self.
    above_.assign(1, analysis::FunctionTable::kTruncated);
    below_.assign(1, analysis::FunctionTable::kTruncated);
    bool is_there = false;
    for (size_t i = 0; i < frames.size(); i++) {
      if (!is_chosen_[frames[i]]) continue;
      is_there = true;
      if (i > 0) below_.push_back(frames[i - 1]);
      if (i + 1 < frames.size()) above_.push_back(frames[i + 1]);
    }
    if (!is_there) return;
    total_ += count;
    if (is_chosen_[frames[0]]) self_ += count;
    callers_.add(above_, count);
    callees_.add(below_, count);
  }

  std::vector<analysis::FunctionCount> ranked(const analysis::FunctionCounts& counts) const {
    return counts.ranked(profile_.functions);
  }

  const analysis::Profile& profile_;
  const std::string name_;
  std::vector<bool> is_chosen_;
  uint64_t self_ = 0;
  uint64_t total_ = 0;
  analysis::FunctionCounts callers_;
  analysis::FunctionCounts callees_;
  std::vector<analysis::FunctionId> above_;
  std::vector<analysis::FunctionId> below_;
};

class HotMethodsView final : public View {
 public:
  explicit HotMethodsView(const ViewOptions& options) : options_(options), profile_{options} {
    if (!options.function.empty()) neighbours_.emplace(profile_, options.function);
  }

  Result<consumer::Merge> read(const consumer::Chunk& chunk) override {
    return profile_.read(chunk, [this](const analysis::ChunkSamples& samples) {
      neighbours_ ? neighbours_->add(samples) : counts_.add(samples);
    });
  }

  Status write(const TextSink& sink) override {
    if (Status found = neighbours_ ? neighbours_->check_found() : Status(); !found) return found;
    if (options_.json) {
      sink(as_json());
    } else {
      const bool shows_neighbours = neighbours_ && profile_.samples > 0;
      sink(shows_neighbours ? neighbours_->format(options_)
                            : format_hot_methods(profile_, counts_, options_));
    }
    return {};
  }

 private:
  std::string as_json() const {
    std::string text;
    Json json(text);
    write_totals(profile_, json.open('{').member("view", kHotMethods));
    if (neighbours_) {
      neighbours_->write(json, options_);
    } else {
      const std::vector<analysis::FunctionCount> all = counts_.ranked(profile_.functions);
      json.key("rows").open('[');
      for (const analysis::FunctionCount& count :
           std::span(all).first(options_.rows_of(all.size(), kDefaultRows))) {
        const analysis::Function& function = profile_.functions[count.function];
        json.open('{').member("function", function.name).member("module", function.module);
        json.member("self", count.self).member("total", count.total).close('}');
      }
      json.close(']');
    }
    json.close('}');
    return text + '\n';
  }

  const ViewOptions options_;
  analysis::Profile profile_;
  analysis::FunctionCounts counts_;
  std::optional<Neighbours> neighbours_;
};

}  // namespace

std::unique_ptr<View> make_hot_methods(const ViewOptions& options) {
  return std::make_unique<HotMethodsView>(options);
}

std::string format_hot_methods(const analysis::Profile& profile, const analysis::FunctionCounts& counts,
                               const ViewOptions& options) {
  if (profile.samples == 0) return with_losses(analysis::why_empty(profile) + '\n', profile);

  const std::vector<analysis::FunctionCount> all = counts.ranked(profile.functions);
  std::vector<FunctionRow> rows;
  for (const analysis::FunctionCount& count :
       std::span(all).first(options.rows_of(all.size(), kDefaultRows))) {
    rows.push_back({{format_amount(profile, count.self), share_of(count.self, profile.samples),
                     format_amount(profile, count.total), share_of(count.total, profile.samples)},
                    &profile.functions[count.function]});
  }
  return with_losses("Hot methods: " + describe_total(profile) + "\n\n" +
                         format_function_rows({" Self", "     %", "Total", "     %"}, rows, options.width) +
                         more_rows(rows.size(), all.size(), "function"),
                     profile);
}

}  // namespace nfr::report
