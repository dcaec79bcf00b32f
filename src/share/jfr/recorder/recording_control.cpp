#include "jfr/recorder/recording_control.hpp"

#include <fmt/format.h>

#include "utilities/text.hpp"

namespace nfr::jfr {

Result<size_t> parse_stack_depth(std::string_view text) {
  constexpr size_t kDeepest = 65536;
  const size_t depth = parse_number<size_t>(text).value_or(0);
  if (depth >= 1 && depth <= kDeepest) return depth;
  return Error{fmt::format("'{}' is not a number from 1 to {}", printable(text), kDeepest)};
}

Result<uint64_t> parse_chunk_size(std::string_view text) {
  Result<uint64_t> size = parse_size(text);
  if (size && (*size < 16 * kKilobyte || *size > kGigabyte)) return Error{"it must be from 16k to 1g"};
  return size;
}

}  // namespace nfr::jfr
