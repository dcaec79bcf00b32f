#include "runtime/host/self_test.hpp"

namespace nfr::os {

Status interrupt_self(const std::function<void(const ThreadContext&)>&) {
  return FUNCTIONALITY_NOT_IMPLEMENTED;
}
Status with_fault_handler(const std::function<void()>&) { return FUNCTIONALITY_NOT_IMPLEMENTED; }

}  // namespace nfr::os
