#include "report/view/view.hpp"

#include <fmt/format.h>

#include "report/view/event_tables.hpp"
#include "report/view/hot_methods.hpp"
#include "report/view/query.hpp"
#include "report/view/resource_views.hpp"
#include "report/view/startup_view.hpp"
#include "utilities/text.hpp"

namespace nfr::report {
namespace {

class AllViews final : public View {
 public:
  explicit AllViews(const ViewOptions& options) : json_(options.json) {
    for (const std::string_view name : view_names()) {
      if (Result<std::unique_ptr<View>> view = make_view(name, options)) views_.push_back(std::move(*view));
    }
  }

  Result<consumer::Merge> read(const consumer::Chunk& chunk) override {
    std::vector<consumer::Merge> merges;
    for (const auto& view : views_) {
      Result<consumer::Merge> merge = view->read(chunk);
      if (!merge) return merge;
      merges.push_back(std::move(*merge));
    }
    return consumer::Merge([merges] {
      Status status;
      for (const consumer::Merge& merge : merges) {
        if (Status merged = merge(); !merged) status = merged;
      }
      return status;
    });
  }

  Status write(const TextSink& sink) override {
    for (const auto& view : views_) {
      const bool is_first = view == views_.front();
      if (!sink(json_ ? (is_first ? "[" : ",") : "")) return {};
      if (Status written = view->write(sink); !written) return written;
    }
    sink(json_ ? "]\n" : "");
    return {};
  }

 private:
  bool json_;
  std::vector<std::unique_ptr<View>> views_;
};

constexpr struct {
  std::string_view name;
  analysis::Measure measure;
  std::unique_ptr<View> (*make)(const ViewOptions&);
} kResourceViews[] = {{"leaks", analysis::Measure::kLive, make_leaks_view},
                      {"locks", analysis::Measure::kLocks, make_locks_view},
                      {"io", analysis::Measure::kIo, make_io_view}};

}  // namespace

std::vector<std::string_view> view_names() {
  std::vector<std::string_view> names{kHotMethods, kStartupView};
  for (const auto& view : kResourceViews) names.push_back(view.name);
  for (const Query& query : queries()) names.push_back(query.name);
  return names;
}

bool adds_up_activity(std::string_view name) {
  return analysis::matches_any("hot-methods,locks,io,allocation-*,contention-*,file-*,socket-*", name);
}

Result<std::unique_ptr<View>> make_view(std::string_view name, const ViewOptions& options) {
  const bool is_grouped = options.grouping != analysis::Grouping::kFunction;
  if (is_grouped && !options.function.empty())
    return Error{"--by and --function exclude each other. --include picks the stacks with a function"};
  if (options.grouping == analysis::Grouping::kThread) {
    const analysis::ProfileRequest by_thread{.measure = options.measure, .root = analysis::Root::kThread};
    if (const Status possible = by_thread.check(); !possible) return possible.error();
  }
  if (name == kHotMethods) return make_hot_methods(options);
  const auto refuse = [](std::string_view option) {
    return Error{fmt::format("only {} has a use for {}", kHotMethods, option)};
  };
  if (is_grouped || !options.function.empty()) return refuse(is_grouped ? "--by" : "--function");
  for (const auto& view : kResourceViews) {
    if (view.name != name || (options.measure != analysis::Measure::kCpu && options.measure != view.measure))
      continue;
    ViewOptions own = options;
    own.measure = view.measure;
    if (const Status possible = own.check(); !possible) return possible.error();
    return view.make(own);
  }
  if (options.measure != analysis::Measure::kCpu) return refuse(analysis::info_of(options.measure).flag);
  if (name == kStartupView) return make_startup_view(options);
  for (const Query& query : queries()) {
    if (query.name == name) return make_query_view(query, options);
  }
  if (name == "all-views") return std::make_unique<AllViews>(options);
  if (name == "all-events") return make_event_tables("*", options);
  // No type's name has a hyphen.
  if (!name.empty() && name.find('-') == std::string_view::npos) return make_event_tables(name, options);
  const std::vector<std::string_view> names = view_names();
  return Error{fmt::format("unknown view '{}'{}. `nfr help view` lists the views", printable(name),
                           suggestion(name, names))};
}

}  // namespace nfr::report
