#pragma once

#include "analysis/call_tree.hpp"
#include "analysis/function_table.hpp"
#include "report/text_sink.hpp"

namespace nfr::report {

// Writes `root;...;leaf COUNT` for each distinct stack, in the order of the lines' bytes.
void write_collapsed(const analysis::FunctionTable& functions, const analysis::CallTree& calls,
                     const TextSink& sink);

}  // namespace nfr::report
