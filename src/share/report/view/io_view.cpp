#include <fmt/format.h>

#include "analysis/percentile.hpp"
#include "analysis/slow_io.hpp"
#include "report/site_text.hpp"
#include "report/view/function_rows.hpp"
#include "report/view/resource_views.hpp"
#include "utilities/units.hpp"

namespace nfr::report {
namespace {

class IoView final : public ResourceView {
 public:
  explicit IoView(const ViewOptions& options) : ResourceView("io", "I/O", options), io_(options.filter) {}

 private:
  using Row = analysis::SlowIo::Row;
  static constexpr size_t kRows = 15;

  Status add(const consumer::Chunk& chunk) override { return io_.add(chunk); }

  std::string tables() const override {
    const std::vector<Row> all = io_.ranked();
    const analysis::StackStore& stacks = io_.stacks();
    std::vector<FunctionRow> rows;
    for (const Row& row : std::span(all).first(options().rows_of(all.size(), kRows))) {
      rows.push_back({{format_duration(row.total), format_count(row.durations.size()),
                       format_duration(analysis::percentile_of(row.durations, 0.99)),
                       format_duration(row.durations.back()), row.is_sync() ? "" : format_size(row.bytes),
                       std::string(row.call)},
                      {row.target.empty() ? "[unknown]" : row.target},
                      "from " + describe_frames(stacks, stacks.frames_of(row.sites.ranked(stacks)[0].site),
                                                options().width / 2)});
    }
    return format_function_rows({"Total", "Count", "p99", "Max", "Bytes", "Call"}, rows, options().width,
                                "File or peer") +
           more_rows(rows.size(), all.size(), "row");
  }

  std::string notes() const override {
    if (io_.threshold() == 0 || profile().samples == 0) return "";
    return fmt::format("Calls under {} were not recorded, so the figures are those of the slow ones.\n",
                       format_duration(io_.threshold()));
  }

  void write_rows(Json& json) const override {
    json.member("threshold_ns", io_.threshold()).key("rows").open('[');
    const std::vector<Row> all = io_.ranked();
    for (const Row& row : std::span(all).first(options().rows_of(all.size(), kRows))) {
      json.open('{')
          .member("target", row.target)
          .member("call", row.call)
          .member("count", row.durations.size());
      json.member("bytes", row.bytes).member("total_ns", row.total);
      json.member("p99_ns", analysis::percentile_of(row.durations, 0.99))
          .member("max_ns", row.durations.back());
      const analysis::SiteTally::Entry chief = row.sites.ranked(io_.stacks())[0];
      write_site(io_.stacks(), chief.site, chief.stack, json);
      json.close('}');
    }
    json.close(']');
  }

  analysis::SlowIo io_;
};

}  // namespace

std::unique_ptr<View> make_io_view(const ViewOptions& options) { return std::make_unique<IoView>(options); }

}  // namespace nfr::report
