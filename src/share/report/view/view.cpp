#include "report/view/view.hpp"

#include <fmt/core.h>

#include "report/view/event_tables.hpp"
#include "report/view/hot_methods.hpp"
#include "report/view/query.hpp"
#include "report/view/startup_view.hpp"
#include "utilities/text.hpp"

namespace nfr::report {
namespace {

class AllViews final : public View {
 public:
  explicit AllViews(const ViewOptions& options) : json_(options.json) {
    for (const std::string_view name : view_names()) views_.push_back(std::move(*make_view(name, options)));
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

}  // namespace

std::vector<std::string_view> view_names() {
  std::vector<std::string_view> names{kHotMethods, kStartupView};
  for (const Query& query : queries()) names.push_back(query.name);
  return names;
}

Result<std::unique_ptr<View>> make_view(std::string_view name, const ViewOptions& options) {
  if (name == kHotMethods) return make_hot_methods(options);
  if (!options.function.empty() || options.measure != analysis::Measure::kCpu)
    return Error{
        fmt::format("only {} has a use for {}", kHotMethods,
                    options.function.empty() ? analysis::info_of(options.measure).flag : "--function")};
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
