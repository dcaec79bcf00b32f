#include <fmt/core.h>

#include <cstdlib>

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

class DiffCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.positional("BEFORE", paths_[0], "A recording, a repository or collapsed stacks");
    options.positional("AFTER", paths_[1], "The same work, after a change");
    options.option("-o,--output", "OUT.html", page_path_,
                   "Also write a page with a red and blue flame graph");
    options.flag("--json", json_, "The table as JSON");
    options.option("--fail-above", "PERCENT", limit_,
                   "Exit with 1 if the whole or a function grew by more, and beyond the noise");
    options.flag("--shares", by_shares_,
                 "Compare shares instead of time, for runs that did different amounts of work");
    options.option("--limit", "N", rows_, "Show N functions; 0 shows all (default: 25, and all as JSON)");
    profile_options_.declare(options);
    options.footer("Example: nfr diff --fail-above 10% -o diff.html main.jfr branch.jfr");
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
    if (paths_[0] == "-" && paths_[1] == "-")
      return wrong_usage("only one of the two can be standard input.");
    if (const Status usable = page_path_.empty() ? Status() : check_output(page_path_, paths_); !usable)
      return wrong_usage(usable.error().message);

    std::array<std::optional<analysis::ComparedRun>, 2> runs;
    int reading = kDone;
    for (size_t side = 0; side < runs.size(); side++) {
      const Result<analysis::ProfileRequest> request = profile_options_.resolve({paths_[side]});
      if (!request) return wrong_usage(request.error().message);
      analysis::ComparedRun& run = runs[side].emplace(name_of_input(paths_[side]), *request);
      bool has_result = false;
      const int status = process_for_page({paths_[side]}, run.calls, true, consumer::visitor_of(run), [&] {
        has_result = true;
        return kDone;
      });
      if (!has_result) return status;
      if (run.calls.profile.samples == 0)
        return fail(fmt::format("cannot compare {}. {}\n{}", run.name, report::why_empty(run.calls.profile),
                                report::describe_losses(run.calls.profile)));
      reading = std::max(reading, status);
    }
    const auto comparison = analysis::Comparison::make(*runs[0], *runs[1], by_shares_);
    if (!comparison) return fail(comparison.error().message);
    if (const int status = write(**comparison, *rows); status != kDone) return status;
    const std::string excess = limit_.empty() ? "" : report::describe_excess(**comparison, *limit);
    return excess.empty() ? reading
                          : fail(fmt::format("these grew by more than {:g}%:\n{}", 100 * *limit, excess));
  }

 private:
  int write(analysis::Comparison& comparison, size_t rows) const {
    if (page_path_ != "-") {
      const int status =
          print_result(json_ ? report::diff_json(comparison, rows)
                             : report::diff_text(comparison, rows, report::ViewOptions().width));
      if (status != kDone) return status;
    }
    return page_path_.empty() ? kDone : write_page(page_path_, report::diff_html(comparison));
  }

  std::vector<std::string> paths_{"", ""};
  std::string page_path_;
  std::string limit_;
  std::string rows_;
  bool json_ = false;
  bool by_shares_ = false;
  ProfileOptions profile_options_;
};

}  // namespace

std::unique_ptr<Command> make_diff_command() { return std::make_unique<DiffCommand>(); }

}  // namespace nfr::cli
