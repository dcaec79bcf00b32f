#pragma once

#include "analysis/call_profile.hpp"
#include "jfr/consumer/source.hpp"

namespace nfr::analysis {

// Whether an input that starts like this is text, and so no recording.
bool looks_like_text(ByteSpan start);

// Adds lines of `root;...;leaf COUNT`. Of the filters, only those on stacks can apply. The error names the
// line.
Status read_collapsed(consumer::Source& source, CallProfile& into);

}  // namespace nfr::analysis
