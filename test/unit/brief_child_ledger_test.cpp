#include "jfr/sources/brief_child_ledger.hpp"

#include <gtest/gtest.h>

#include "jfr/process/creation_gate.hpp"

namespace nfr::jfr {
namespace {

class BriefChildLedgerTest : public testing::Test {
 protected:
  static constexpr int kNeeded = BriefChildLedger::kRunsNeeded;

  void run(int times, Nanos cpu = kMillisecond, Nanos gap = kMillisecond) {
    for (; times > 0; times--) ledger_.add_run({kind_of_program("grep"), "grep", cpu}, now_ += gap);
  }
  bool is_left_out() const { return ledger_.brief_kinds().contains(kind_of_program("/usr/bin/grep")); }

  BriefChildLedger ledger_;
  Nanos now_ = kHour;
};

TEST_F(BriefChildLedgerTest, ManyBriefRunsInARowAreNeeded) {
  run(kNeeded - 1);
  EXPECT_FALSE(is_left_out());
  run(1);
  EXPECT_TRUE(is_left_out());
}

TEST_F(BriefChildLedgerTest, RunsThatComeSeldomAreCheapEnough) {
  run(20 * kNeeded, kMillisecond, 50 * kMillisecond);
  EXPECT_FALSE(is_left_out());
}

TEST_F(BriefChildLedgerTest, AProgramThatIsLongNowAndThenKeepsItsAgent) {
  run(10);
  for (int round = 0; round < 20; round++) {
    run(1, kSecond);
    run(200);
    ASSERT_FALSE(is_left_out());
  }
}

TEST_F(BriefChildLedgerTest, TheAverageDecides) {
  run(2 * kNeeded, 4 * kMillisecond);
  EXPECT_FALSE(is_left_out());
  run(kNeeded - 1);
  run(1, 10 * kMillisecond);
  EXPECT_TRUE(is_left_out());
}

TEST_F(BriefChildLedgerTest, ASlowFirstRunIsForgiven) {
  run(1, kSecond);
  run(kNeeded);
  EXPECT_TRUE(is_left_out());
}

TEST_F(BriefChildLedgerTest, ItEndsWhenTheStreamDriesUp) {
  run(kNeeded);
  EXPECT_FALSE(ledger_.add_left_out(100, now_ += 100 * kMillisecond));
  EXPECT_TRUE(is_left_out());
  EXPECT_TRUE(ledger_.add_left_out(1, now_ += 100 * kMillisecond));
  EXPECT_FALSE(is_left_out());
}

TEST_F(BriefChildLedgerTest, ItHasToBeEarnedAgainAfterEachTerm) {
  run(kNeeded);
  EXPECT_FALSE(ledger_.add_left_out(10'000, now_ += BriefChildLedger::kTerm + 1));
  EXPECT_FALSE(is_left_out());
  run(kNeeded);
  EXPECT_TRUE(is_left_out());
}

TEST(CreationGateTest, OneMoreSearchIsDueOnceAForkMustBeDone) {
  CreationGate gate;
  gate.on_search(7, kSecond);
  gate.on_search(7, kSecond + kMillisecond);
  EXPECT_TRUE(gate.is_due(7));
  gate.on_search(7, kSecond + CreationGate::kLongestFork);
  EXPECT_FALSE(gate.is_due(7));
  EXPECT_TRUE(gate.is_due(8));
}

}  // namespace
}  // namespace nfr::jfr
