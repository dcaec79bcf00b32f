#pragma once

#include "analysis/latency.hpp"

namespace nfr::report {

// 850 ns, 12.3 us, 1.20 s.
std::string format_latency(Nanos duration);

// Of the first `shown` groups.
std::string latency_text(const analysis::Latency& latency, std::span<const analysis::Latency::Group> groups,
                         size_t shown);
std::string latency_json(const analysis::Latency& latency, std::span<const analysis::Latency::Group> groups);

}  // namespace nfr::report
