#include "jfr/service/outlets/outlet.hpp"

namespace nfr::jfr {

Result<std::unique_ptr<Outlet>> open_pusher(const Recording&, const OutletHost&) {
  return Error{"this nfr was built without the feature push"};
}

}  // namespace nfr::jfr
