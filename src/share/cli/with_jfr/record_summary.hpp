#pragma once

#include <string>

#include "jfr/stacks/sample_writer.hpp"

namespace nfr::cli {

struct RecordOutcome {
  std::string path;
  jfr::SamplingTotals totals;
  Nanos interval;
  std::string_view source;
  // Descendants that outlive the program.
  size_t still_running;
  bool has_wall_clock;
};

// One line: the file, the samples, every kind of loss, the source, and how to view it.
std::string summary_line(const RecordOutcome& outcome);

}  // namespace nfr::cli
