#include "jfr/dcmd/views.hpp"

#include <fmt/core.h>

#include "jfr/consumer/recording.hpp"
#include "report/hot_methods.hpp"
#include "utilities/text.hpp"

namespace nfr::dcmd {

Status check_view(std::string_view name) {
  if (name == report::kViews[0]) return {};
  return Error{fmt::format("unknown view '{}'{}. The views are: {}", printable(name),
                           suggestion(name, report::kViews), join(report::kViews, ", "))};
}

Result<std::string> render_view(std::string_view name, const jfr::Chunks& chunks, size_t width) {
  if (const Status known = check_view(name); !known) return known.error();
  report::Profile profile;
  std::string warnings;
  for (const auto& stored : chunks) {
    const Result<std::string> bytes = stored->read();
    const auto read = bytes ? consumer::read_recording(as_bytes(*bytes),
                                                       [&](const auto& chunk) { return profile.add(chunk); })
                            : bytes.error();
    if (!read || !read->damage.empty()) {
      warnings += "A chunk is left out: " + (read ? read->damage.front().cause : read.error().message) + '\n';
    }
  }
  report::TableLimits limits;
  if (width != 0) limits.width = width;
  return report::format_hot_methods(profile, limits) + warnings;
}

}  // namespace nfr::dcmd
