#include "cli/with_jfr/recorder_arguments.hpp"

#include <fmt/format.h>

#include "utilities/text.hpp"

namespace nfr::cli {

Result<ProcessId> parse_process_id(const std::string& word) {
  const int32_t process = parse_number<int32_t>(word).value_or(0);
  if (process <= 0) return Error{fmt::format("'{}' is not a process id", printable(word))};
  return process;
}

Result<jfr::SourceKind> parse_source_option(const std::string& name) {
  Result<jfr::SourceKind> parsed = jfr::parse_source_kind(name);
  return parsed ? parsed : Error{"--source: " + parsed.error().message};
}

}  // namespace nfr::cli
