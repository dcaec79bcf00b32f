#pragma once

// Arguments that several of the recorder's commands take.

#include <string>

#include "jfr/recorder/source_kind.hpp"
#include "runtime/ids.hpp"
#include "utilities/result.hpp"

namespace nfr::cli {

Result<ProcessId> parse_process_id(const std::string& word);
// The error is about the option.
Result<jfr::SourceKind> parse_source_option(const std::string& name);

}  // namespace nfr::cli
