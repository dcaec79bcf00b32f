#pragma once

#include <string>
#include <string_view>

#include "utilities/result.hpp"
#include "utilities/time.hpp"

namespace nfr {

// All of these count from the epoch.
Nanos wall_time();

// 2026_12_25_07_21_28, in local time.
std::string file_name_time(Nanos time);

// An instant (2026-12-25T07:21:28Z, or with an offset), a local date and time, a local time of the last 24
// hours, or a time before `now` such as -15m.
Result<Nanos> parse_point_in_time(std::string_view text, Nanos now);

// Of local standard time.
Nanos utc_offset();
// Of local time at that instant, daylight saving included.
Nanos utc_offset_at(Nanos time);

}  // namespace nfr
