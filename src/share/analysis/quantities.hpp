#pragma once

// Times and numbers, spelled as the JDK's tools spell them.

#include <string>

#include "jfr/consumer/datum.hpp"

namespace nfr::analysis {

using consumer::WideTime;

// 2026-03-17T21:30:00.125+01:00
void append_iso_instant(std::string& out, WideTime instant, Nanos utc_offset);
// PT1M2.5S
void append_iso_duration(std::string& out, WideTime duration);
// 21:30:00.125, with that many digits of the second.
std::string time_of_day(WideTime instant, Nanos utc_offset, int digits);
// 2026-03-17
std::string date_of(WideTime instant, Nanos utc_offset);
// 1.23 ms, 20 m 35 s
std::string rounded_timespan(WideTime duration);
// 1.234567890 s
std::string exact_timespan(WideTime duration);

// The shortest that reads back the same: 1.0, 0.001, 1.0E-4, NaN.
void append_real(std::string& out, double value, bool is_float);
// A half rounds up.
std::string fixed_point(double value, int digits);
// Of bytes or bits, or of them a second: 1.5 kB, 999 bps.
std::string data_amount(int64_t amount, consumer::Unit unit, bool is_exact = false);

}  // namespace nfr::analysis
