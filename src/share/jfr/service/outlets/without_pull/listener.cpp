#include "jfr/service/outlets/outlet.hpp"

namespace nfr::jfr {

Result<std::unique_ptr<Outlet>> open_listener(const Recording&, const OutletHost&) {
  return Error{"this nfr was built without the feature pull"};
}

}  // namespace nfr::jfr
