#include "cli/with_jfr/recorder_arguments.hpp"

#include <fmt/core.h>

#include "utilities/text.hpp"

namespace nfr::cli {

Result<ProcessId> parse_process_id(const std::string& word) {
  const int32_t process = parse_number<int32_t>(word).value_or(0);
  if (process <= 0) return Error{fmt::format("'{}' is not a process id", printable(word))};
  return process;
}

Status check_source_name(const std::string& name) {
  const Result<std::string> parsed = dcmd::parse_source_name(name);
  return parsed ? Status() : Error{"--source: " + parsed.error().message};
}

}  // namespace nfr::cli
