#pragma once

#include "report/view/view.hpp"

namespace nfr::report {

// A table for each event type that `names` picks, as --events does, with a row an event.
std::unique_ptr<View> make_event_tables(std::string_view names, const ViewOptions& options);

}  // namespace nfr::report
