#include "linux/perf_remedy.hpp"

#include <gmock/gmock.h>

namespace nfr::os {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr int kLastCapabilityOf57 = 37;
constexpr int kLastCapabilityOf59 = 40;

TEST(PerfRemedy, IsPerfmonWhereThatIsEnough) {
  EXPECT_EQ(remedy_for({.is_root = true, .last_capability = kLastCapabilityOf59}),
            "Give nfr CAP_PERFMON: in a container, --cap-add PERFMON.");
  EXPECT_EQ(remedy_for({.last_capability = kLastCapabilityOf59}),
            "Run nfr as root, or: sudo sysctl kernel.perf_event_paranoid=1");
}

TEST(PerfRemedy, IsSysAdminAtDebiansLevelsAndOnOldKernels) {
  for (const bool is_root : {false, true}) {
    EXPECT_THAT(remedy_for({.is_total = true, .is_root = is_root, .last_capability = kLastCapabilityOf59}),
                AllOf(HasSubstr("CAP_SYS_ADMIN"), HasSubstr("paranoid=2"), Not(HasSubstr("PERFMON"))));
    EXPECT_THAT(remedy_for({.is_root = is_root, .last_capability = kLastCapabilityOf57}),
                AllOf(HasSubstr("CAP_SYS_ADMIN"), HasSubstr("paranoid=1"), Not(HasSubstr("PERFMON"))));
  }
}

TEST(PerfRemedy, IsNoCapabilityInAUserNamespace) {
  EXPECT_THAT(
      remedy_for({.is_root = true, .is_in_user_namespace = true, .last_capability = kLastCapabilityOf59}),
      AllOf(HasSubstr("on the host"), Not(HasSubstr("CAP_"))));
}

}  // namespace
}  // namespace nfr::os
