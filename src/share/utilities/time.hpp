#pragma once

#include <cstdint>
#include <limits>

namespace nfr {

// A length of time, or a reading of the monotonic clock.
using Nanos = int64_t;

inline constexpr Nanos kMicrosecond = 1000;
inline constexpr Nanos kMillisecond = 1000 * kMicrosecond;
inline constexpr Nanos kSecond = 1000 * kMillisecond;
inline constexpr Nanos kMinute = 60 * kSecond;
inline constexpr Nanos kHour = 60 * kMinute;
inline constexpr Nanos kDay = 24 * kHour;
inline constexpr Nanos kForever = std::numeric_limits<Nanos>::max();

}  // namespace nfr
