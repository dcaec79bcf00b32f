#include "runtime/system_clock.hpp"

#include "runtime/machine/clock.hpp"
#include "utilities/calendar.hpp"

namespace nfr {
namespace {

class SystemClock final : public Clock {
 public:
  Nanos now() const override { return os::monotonic_time(); }
  Nanos since_epoch() const override { return wall_time(); }
  void wait(os::WaitSet& waits) override { waits.wait(); }
};

}  // namespace

Clock& system_clock() {
  static SystemClock clock;
  return clock;
}

}  // namespace nfr
