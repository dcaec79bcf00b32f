#pragma once

#include <string>
#include <string_view>

#include "utilities/result.hpp"
#include "utilities/time.hpp"

namespace nfr {

inline constexpr uint64_t kKilobyte = 1024;
inline constexpr uint64_t kMegabyte = 1024 * kKilobyte;
inline constexpr uint64_t kGigabyte = 1024 * kMegabyte;

// "10ms", "1.5 s", "2h"; only 0 may lack a unit.
Result<Nanos> parse_duration(std::string_view text);
// "4096", "512k", "20MB"; base 1024.
Result<uint64_t> parse_size(std::string_view text);
Result<bool> parse_boolean(std::string_view text);

// In the largest unit that divides it, so that parse_duration gives it back: "10 ms".
std::string exact_duration(Nanos duration, std::string_view separator = " ");
// Rounded for reading: "1.25 s", "37.4 kB", "12,345".
std::string format_duration(Nanos duration);
std::string format_size(uint64_t bytes);
std::string format_count(uint64_t count);
// "1 sample", "2 samples".
std::string count_of(uint64_t count, std::string_view noun);

}  // namespace nfr
