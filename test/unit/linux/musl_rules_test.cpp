// The two rules of musl that its code does not give.

#include <gtest/gtest.h>

#include "runtime/cpu/native_unwind.hpp"

namespace nfr::test {
namespace {

class MuslRules : public testing::Test {
 protected:
  static constexpr Address kStart = 0x1000;

  void SetUp() override {
    if (!std::string_view(NFR_TARGET).ends_with("linux-x86_64")) GTEST_SKIP() << "the code is that of x86_64";
  }

  static Rule rule_in(const std::vector<uint8_t>& code, Address offset) {
    return pd_native_unwind_rule({[&](Address address) { return slice_from(code, address - kStart); }, {}},
                                 kStart + offset);
  }
};

TEST_F(MuslRules, KnowAThreadsStartAndASignalsReturn) {
  EXPECT_EQ(rule_in({0x31, 0xed, 0x5f, 0x41, 0xff, 0xd1, 0xf4}, 5).kind, Rule::Kind::kRoot);
  const std::vector<uint8_t> restorer = {0x90, 0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05};
  EXPECT_TRUE(rule_in(restorer, 0).is_signal_frame);
  EXPECT_TRUE(rule_in(restorer, 1).is_signal_frame);
}

}  // namespace
}  // namespace nfr::test
