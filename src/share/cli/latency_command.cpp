#include <fmt/format.h>

#include "cli/filter_options.hpp"
#include "cli/input.hpp"
#include "report/latency/latency_output.hpp"
#include "utilities/text.hpp"

namespace nfr::cli {
namespace {

class LatencyCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.positionals("FILE", paths_, kInputHelp, true);
    options.option("--events", "NAMES", types_,
                   "Names or globs between commas (default: the program's own events)");
    options.option("--by", "FIELD", field_, "A row for each value of this field");
    options.flag("--json", json_, "As JSON");
    options.option("--limit", "N", limit_, "Show N rows; 0 shows all (default: 10, and all as JSON)");
    filters_.declare(options);
    options.footer("Example: nfr latency --by path app.jfr");
  }

  int run() override {
    const Result<size_t> limit = parse_count("--limit",
                                             !limit_.empty() ? limit_
                                             : json_         ? "0"
                                                             : "10",
                                             0, "a number of rows");
    if (!limit) return wrong_usage(limit.error().message);
    const Result<analysis::Filter> filter = filters_.resolve(paths_);
    if (!filter) return wrong_usage(filter.error().message);
    analysis::Latency latency(types_, *filter, field_);
    return process_recordings(paths_, consumer::visitor_of(latency), [&] { return write(latency, *limit); });
  }

 private:
  int write(analysis::Latency& latency, size_t limit) const {
    const std::set<std::string>& known = latency.reader().known_names();
    if (!types_.empty() && latency.reader().types().empty()) {
      return wrong_usage(
          fmt::format("the recording has no event '{}' with a duration{}.", types_,
                      suggestion(types_, std::vector<std::string_view>(known.begin(), known.end()))));
    }
    const std::vector<analysis::Latency::Group> groups = latency.finish();
    if (!field_.empty() && !groups.empty() && !groups.front().value)
      return wrong_usage(
          fmt::format("none of these events has a field '{}'. `nfr metadata` lists the fields.", field_));
    const size_t shown = limit == 0 ? groups.size() : std::min(limit, groups.size());
    if (json_) return print_result(report::latency_json(latency, std::span(groups).first(shown)));
    if (!groups.empty()) return print_result(report::latency_text(latency, groups, shown));
    return print_result(latency.reader().types().empty()
                            ? "The program has no events of its own with a duration. --events picks others.\n"
                            : "No such event was recorded, or passes the filters.\n");
  }

  std::vector<std::string> paths_;
  std::string types_;
  std::string field_;
  std::string limit_;
  bool json_ = false;
  FilterOptions filters_;
};

}  // namespace

std::unique_ptr<Command> make_latency_command() { return std::make_unique<LatencyCommand>(); }

}  // namespace nfr::cli
