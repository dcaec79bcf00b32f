#pragma once

#include <list>

#include "jfr/service/flight_recorder.hpp"
#include "jfr/service/outlets/outlet.hpp"

namespace nfr::jfr {

// What a recorder has taken, lost and kept, and what it costs.
std::vector<Metric> recorder_metrics(const FlightRecorder& recorder, const std::list<Recording>& recordings);

}  // namespace nfr::jfr
