#pragma once

#include "report/call_tree.hpp"
#include "report/function_table.hpp"
#include "report/text_sink.hpp"

namespace nfr::report {

// Writes `root;...;leaf COUNT` for each distinct stack, in the order of the lines' bytes.
void write_collapsed(const FunctionTable& functions, const CallTree& calls, const TextSink& sink);

}  // namespace nfr::report
