#pragma once

#include "analysis/call_profile.hpp"
#include "jfr/consumer/source.hpp"

namespace nfr::analysis {

// Whether an input that starts like this is text, and so no recording.
bool looks_like_text(ByteSpan start);

// Lines of a differential file end in two counts: that before, and that after.
enum class CollapsedCount { kBefore, kLast };

// Adds lines of `root;...;leaf COUNT`. Of the filters, only those on stacks can apply. Gives whether the
// lines have two counts. The error names the line.
Result<bool> read_collapsed(consumer::Source& source, CallProfile& into,
                            CollapsedCount wanted = CollapsedCount::kLast);

}  // namespace nfr::analysis
