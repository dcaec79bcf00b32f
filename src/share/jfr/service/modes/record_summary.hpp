#pragma once

#include <string>

#include "jfr/service/flight_recorder.hpp"

namespace nfr::jfr {

struct RecordOutcome {
  std::string path;
  RecordingTotals totals;
  Nanos interval;
  SourceKind source;
  // Descendants that outlive the program.
  size_t still_running;
  bool has_wall_clock;
};

// One line: the file, the samples, every kind of loss, the source, and how to view it.
std::string summary_line(const RecordOutcome& outcome);

}  // namespace nfr::jfr
