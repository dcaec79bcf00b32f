#pragma once

#include "cli/command.hpp"
#include "report/selection.hpp"

namespace nfr::cli {

inline void declare_type_options(Options& options, report::TypeSelection& selection) {
  options.option("--events", "LIST", selection.events,
                 "Only these event types: names or globs, between commas");
  options.option("--categories", "LIST", selection.categories, "Only the event types of these categories");
}

inline void note_no_type_matches() { note("no event type matches. `nfr summary FILE` lists the types."); }

}  // namespace nfr::cli
