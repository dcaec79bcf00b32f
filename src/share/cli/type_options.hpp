#pragma once

#include "analysis/selection.hpp"
#include "cli/command.hpp"

namespace nfr::cli {

inline void declare_type_options(Options& options, analysis::TypeSelection& selection) {
  options.option("--events", "LIST", selection.events,
                 "Only these event types: names or globs, between commas");
  options.option("--categories", "LIST", selection.categories, "Only the event types of these categories");
}

inline void note_no_type_matches() { note("no event type matches. `nfr summary FILE` lists the types."); }

}  // namespace nfr::cli
