#include "report/view/resource_views.hpp"

#include <fmt/format.h>

#include "report/totals.hpp"

namespace nfr::report {

Result<consumer::Merge> ResourceView::read(const consumer::Chunk& chunk) {
  return consumer::both([this](const consumer::Chunk& same) { return profile_.read(same, nullptr); },
                        [this](const consumer::Chunk& same) {
                          return consumer::Merge([this, &same] { return add(same); });
                        })(chunk);
}

Status ResourceView::write(const TextSink& sink) {
  profile_.finish(nullptr);
  std::string text;
  if (options_.json) {
    Json json(text);
    write_totals(profile_, json.open('{').member("view", name_).member("title", title_));
    write_rows(json);
    json.close('}');
    text += '\n';
  } else {
    text = profile_.samples == 0 ? fmt::format("{}: {}\n", title_, why_empty(profile_))
                                 : fmt::format("{}: {}\n\n{}", title_, describe_extent(profile_), tables());
    const std::string rest = notes() + describe_losses(profile_) + describe_unnamed(profile_);
    text += (rest.empty() || profile_.samples == 0 ? "" : "\n") + rest;
  }
  sink(text);
  return {};
}

}  // namespace nfr::report
