#pragma once

#include "jfr/recorder/repository.hpp"

namespace nfr::dcmd {

// The error names the views that there are.
Status check_view(std::string_view name);

// For JFR.view and report-on-exit. `width` 0 is the view's own default.
Result<std::string> render_view(std::string_view name, const jfr::Chunks& chunks, size_t width = 0);

}  // namespace nfr::dcmd
