#include "runtime/host/program_database.hpp"

namespace nfr::os {

Result<std::unique_ptr<ProgramDatabase>> open_program_database(const std::string&, const std::string&,
                                                               const DatabaseIdentity&) {
  return FUNCTIONALITY_NOT_IMPLEMENTED;
}

}  // namespace nfr::os
