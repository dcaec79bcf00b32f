#pragma once

#include "jfr/dcmd/arguments.hpp"
#include "jfr/recorder/repository.hpp"
#include "report/view/view.hpp"

namespace nfr::dcmd {

// Whether it names a view, or an event type that nfr records.
Status check_view(std::string_view name);

void add_view_options(Syntax& syntax, report::ViewOptions& options);

// For JFR.view and report-on-exit.
Result<std::string> render_view(std::string_view name, const jfr::Chunks& chunks,
                                const report::ViewOptions& options = {});

}  // namespace nfr::dcmd
