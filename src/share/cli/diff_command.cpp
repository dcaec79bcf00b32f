#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>

#include "cli/filter_options.hpp"
#include "cli/input.hpp"
#include "cli/input_files.hpp"
#include "cli/page_output.hpp"
#include "report/diff/diff_output.hpp"
#include "report/totals.hpp"
#include "report/view/view.hpp"

namespace nfr::cli {
namespace {

// Of "10%" or "10", 0.1.
Result<double> parse_percentage(const std::string& text) {
  char* end = nullptr;
  const double percent = std::strtod(text.c_str(), &end);
  const std::string_view rest = end;
  if (end != text.c_str() && std::isfinite(percent) && percent >= 0 && (rest.empty() || rest == "%"))
    return percent / 100;
  return Error{fmt::format("--fail-above takes a percentage such as 10%, not '{}'.", text)};
}

// The exit status when nothing has grown, but the data is too thin to say so.
constexpr int kUnsure = 4;

bool is_window(const std::string& word) {
  std::error_code ignored;
  return word.find("..") != std::string::npos && word.find('/') == std::string::npos &&
         (word == ".." || !std::filesystem::exists(word, ignored));
}

// What one run is read from.
struct RunInput {
  std::vector<std::string> paths;
  std::string window;
  // It must have two counts a line, of which this one is taken.
  std::optional<analysis::CollapsedCount> count;
};

using SideInputs = std::array<std::vector<RunInput>, 2>;
constexpr std::string_view kSideOptions[] = {"--before", "--after"};
constexpr const char* kDiffForms =
    "give BEFORE and AFTER, or --before FILE... and --after FILE..., or FILE with --before A..B and --after "
    "C..D.";

class DiffCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.positionals(
        "FILE", paths_,
        "The same work before and after a change: recordings, repositories or collapsed stacks", false);
    options.usage("BEFORE AFTER");
    options.list_option("--before", "FILE|A..B", words_[0],
                        "Several runs in place of BEFORE, or windows of time in one FILE");
    options.list_option("--after", "FILE|A..B", words_[1], "The same for AFTER");
    options.option("-o,--output", "OUT.html", page_path_,
                   "Also write a page with a red and blue flame graph");
    options.flag("--json", json_, "The table as JSON");
    options.option("--fail-above", "PERCENT", limit_,
                   "Exit with 1 if the whole or a function grew by more, and beyond the noise");
    options.flag("--fail-if-unsure", fails_if_unsure_,
                 "Exit with 4 if the data is too thin to show a growth by PERCENT");
    options.flag("--shares", by_shares_,
                 "Compare shares instead of time, for runs that did different amounts of work");
    options.option("--limit", "N", rows_, "Show N functions; 0 shows all (default: 25, and all as JSON)");
    profile_options_.declare(options);
    options.footer(
        "Examples: nfr diff -o diff.html main.jfr branch.jfr\n"
        "          nfr diff --fail-above 5% --before main-*.jfr --after branch-*.jfr\n"
        "          nfr diff app.jfr --before 14:00..14:05 --after 14:05..14:10");
  }

  int run() override {
    const Result<size_t> rows = parse_count("--limit",
                                            !rows_.empty() ? rows_
                                            : json_        ? "0"
                                                           : "25",
                                            0, "a number of rows");
    if (!rows) return wrong_usage(rows.error().message);
    const Result<double> limit = limit_.empty() ? Result<double>(0.0) : parse_percentage(limit_);
    if (!limit) return wrong_usage(limit.error().message);
    if (fails_if_unsure_ && limit_.empty()) return wrong_usage("--fail-if-unsure needs --fail-above.");
    const Result<SideInputs> inputs = sort_inputs();
    if (const Status usable = inputs ? check_inputs(*inputs) : inputs.error(); !usable)
      return wrong_usage(usable.error().message);

    std::array<analysis::ComparedSide, 2> sides;
    for (size_t side = 0; side < sides.size(); side++) {
      for (const RunInput& input : (*inputs)[side]) {
        if (const int status = read_run(input, kSideOptions[side], sides[side]); status != kDone)
          return status;
      }
    }
    const auto comparison =
        analysis::Comparison::make(sides[0], sides[1], {by_shares_, !(*inputs)[0][0].window.empty()});
    if (!comparison) return fail(comparison.error().message);
    std::optional<analysis::Gate> gate;
    if (!limit_.empty()) gate.emplace(**comparison, *limit);
    if (const int status = write(**comparison, *rows, gate ? &*gate : nullptr); status != kDone)
      return status;
    if (gate && !gate->excesses.empty())
      return fail(fmt::format("these grew by more than {:g}%:\n{}", 100 * *limit,
                              report::describe_excess(**comparison, *gate)));
    const bool is_unsure = gate && gate->is_too_thin();
    if (is_unsure) note(report::describe_thinness(*gate));
    return is_damaged_ ? kDamagedInput : is_unsure && fails_if_unsure_ ? kUnsure : kDone;
  }

 private:
  Result<SideInputs> sort_inputs() const {
    SideInputs inputs;
    if (words_[0].empty() && words_[1].empty()) {
      if (paths_.empty() || paths_.size() > 2) return Error{kDiffForms};
      inputs[0].push_back({.paths = {paths_.front()}});
      inputs[1].push_back({.paths = {paths_.back()}});
      if (paths_.size() == 2) return inputs;
      inputs[0][0].count = analysis::CollapsedCount::kBefore;
      inputs[1][0].count = analysis::CollapsedCount::kLast;
      return inputs;
    }
    // With windows, any other word is the recording, wherever it stands.
    const bool has_windows =
        std::ranges::any_of(words_[0], is_window) || std::ranges::any_of(words_[1], is_window);
    std::vector<std::string> files = paths_;
    for (const std::vector<std::string>& words : words_) {
      if (has_windows) std::ranges::remove_copy_if(words, std::back_inserter(files), is_window);
    }
    for (size_t side = 0; side < inputs.size(); side++) {
      for (const std::string& word : words_[side]) {
        if (!has_windows) inputs[side].push_back({{word}});
        if (is_window(word)) inputs[side].push_back({files, word});
      }
    }
    if (inputs[0].empty() || inputs[1].empty() || files.empty() == has_windows) return Error{kDiffForms};
    return inputs;
  }

  Status check_inputs(const SideInputs& inputs) const {
    std::vector<std::string> all;
    for (const std::vector<RunInput>& side : inputs) {
      for (const RunInput& input : side) all.insert(all.end(), input.paths.begin(), input.paths.end());
    }
    if (std::ranges::count(all, "-") > 1)
      return Error{"standard input can be only one of the runs. Save it to a file."};
    return page_path_.empty() ? Status() : check_output(page_path_, all);
  }

  int read_run(const RunInput& input, std::string_view option, analysis::ComparedSide& side) {
    Result<analysis::ProfileRequest> request = profile_options_.resolve(input.paths);
    if (!request) return wrong_usage(request.error().message);
    if (const Status set =
            input.window.empty() ? Status() : set_window(request->filter, option, input.window, input.paths);
        !set)
      return wrong_usage(set.error().message);
    const std::string name = input.window.empty() ? name_of_input(input.paths[0])
                                                  : name_of_inputs(input.paths) + ' ' + input.window;
    analysis::ComparedRun& run = side.emplace_back(name, *request);
    TextInput text{input.count.value_or(analysis::CollapsedCount::kLast)};
    bool has_result = false;
    const int status = process_for_page(input.paths, run.calls, &text, consumer::visitor_of(run), [&] {
      has_result = true;
      return kDone;
    });
    if (!has_result) return status;
    is_damaged_ |= status != kDone;
    if (input.count && !text.has_two_counts) return wrong_usage(kDiffForms);
    if (!input.count && text.has_two_counts)
      note(fmt::format("each line of {} has two counts, and the second is taken.", name));
    if (run.calls.profile.samples > 0) return kDone;
    return fail(fmt::format("cannot compare {}. {}\n{}", name, report::why_empty(run.calls.profile),
                            report::describe_losses(run.calls.profile)));
  }

  int write(analysis::Comparison& comparison, size_t rows, const analysis::Gate* gate) const {
    if (page_path_ != "-") {
      const int status =
          print_result(json_ ? report::diff_json(comparison, rows, gate)
                             : report::diff_text(comparison, rows, report::ViewOptions().width));
      if (status != kDone) return status;
    }
    return page_path_.empty()
               ? kDone
               : write_page(page_path_, report::diff_html(comparison, {paths_, profile_options_.given()}));
  }

  std::vector<std::string> paths_;
  // Of --before and of --after.
  std::array<std::vector<std::string>, 2> words_;
  std::string page_path_;
  std::string limit_;
  std::string rows_;
  bool json_ = false;
  bool by_shares_ = false;
  bool fails_if_unsure_ = false;
  bool is_damaged_ = false;
  ProfileOptions profile_options_;
};

}  // namespace

std::unique_ptr<Command> make_diff_command() { return std::make_unique<DiffCommand>(); }

}  // namespace nfr::cli
