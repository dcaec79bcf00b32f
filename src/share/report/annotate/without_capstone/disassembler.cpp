#include "report/annotate/disassembler.hpp"

namespace nfr::report {

Result<std::unique_ptr<Disassembler>> Disassembler::open(const ElfFile&) {
  return Error{"this nfr was built without the feature capstone"};
}

}  // namespace nfr::report
