#pragma once

#include "report/latency/latency.hpp"

namespace nfr::report {

// 850 ns, 12.3 us, 1.20 s.
std::string format_latency(Nanos duration);

// Of the first `shown` groups.
std::string latency_text(const Latency& latency, std::span<const Latency::Group> groups, size_t shown);
std::string latency_json(const Latency& latency, std::span<const Latency::Group> groups);

}  // namespace nfr::report
