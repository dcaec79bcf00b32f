#pragma once

#include "jfr/process/scope_request.hpp"
#include "jfr/recorder/output_file.hpp"

namespace nfr::cli {

// `nfr top --functions`, with its options checked.
struct TopFunctions {
  jfr::ScopeRequest scope;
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
