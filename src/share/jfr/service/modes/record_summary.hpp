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
  // With its options.
  std::string view = "hot-methods";
};

std::string view_worth_seeing(const Settings& settings);

// One line: the file, the samples, every kind of loss, the source, and how to view it.
std::string summary_line(const RecordOutcome& outcome);

}  // namespace nfr::jfr
