#pragma once

#include <functional>
#include <vector>

#include "jfr/process/creation_gate.hpp"
#include "runtime/ids.hpp"

namespace nfr::jfr {

// Finds the processes that have been started since it was made, and that descend from known ones.
class DescendantSearch {
 public:
  DescendantSearch();

  // Those that are new since the last call and not known themselves, parents first.
  std::vector<ProcessId> find(const std::function<bool(ProcessId)>& is_known);

 private:
  CreationGate gate_;
  // The machine's processes at the last search, sorted.
  std::vector<ProcessId> listed_;
};

}  // namespace nfr::jfr
