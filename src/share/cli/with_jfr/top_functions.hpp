#pragma once

#include "jfr/recorder/output_file.hpp"
#include "runtime/ids.hpp"

namespace nfr::cli {

// `nfr top --functions`, with its options checked.
struct TopFunctions {
  ProcessId process = 0;
  Nanos duration = kForever;
  // The table is drawn anew each second.
  bool is_live = false;
  bool json = false;
  // Null if no recording is kept.
  jfr::OutputFile* file = nullptr;
  std::string file_name;

  // Returns the exit status.
  int run() const;
};

}  // namespace nfr::cli
