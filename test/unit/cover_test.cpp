#include <gmock/gmock.h>

#include "jfr/process/unsampled_account.hpp"
#include "jfr/sources/sample_balance.hpp"

namespace nfr::jfr {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

class Balance : public testing::Test {
 protected:
  // Rounds of 250 ms. True if the samples were found to be missing in any.
  bool parts_within(int rounds, Nanos cpu, Nanos sampled) {
    bool has_parted = false;
    for (int round = 0; round < rounds; round++) {
      total_ = {total_.cpu + cpu * kMillisecond, total_.sampled + sampled * kMillisecond};
      has_parted = balance_.missing(total_, 10 * kMillisecond, 4) > 0 || has_parted;
    }
    return has_parted;
  }

  SampleBalance balance_;
  SampleBalance::Reading total_;
};

TEST_F(Balance, SilenceIsNoticedInOneRoundHoweverLongAllWasWell) {
  EXPECT_FALSE(parts_within(10'000, 250, 250));
  EXPECT_TRUE(parts_within(1, 250, 0));
}

TEST_F(Balance, OneBlindThreadOfFourIsNoticedInTwoRounds) { EXPECT_TRUE(parts_within(2, 1000, 750)); }

TEST_F(Balance, ASmallSteadyShortfallIsLetBe) { EXPECT_FALSE(parts_within(10'000, 250, 235)); }

TEST_F(Balance, ALateSampleIsWaitedFor) {
  EXPECT_FALSE(parts_within(1, 500, 250));
  EXPECT_FALSE(parts_within(1, 500, 750));
}

TEST_F(Balance, ALittleBlindWorkAddsUp) {
  EXPECT_FALSE(parts_within(10, 10, 0));
  EXPECT_TRUE(parts_within(10, 10, 0));
}

class Unsampled : public testing::Test {
 protected:
  static constexpr Nanos kInterval = 10 * kMillisecond;

  // Times are in milliseconds. The ids are beyond those of any system.
  RecordedProcess& run(const std::string& name, Nanos cpu, Nanos sampled) {
    RecordedProcess& process = table_.start_program(next_id_++, {.name = name}, 0);
    process.known_cpu = cpu * kMillisecond;
    process.sampled_cpu = sampled * kMillisecond;
    return process;
  }

  std::vector<UnsampledProgram> divide(Nanos total) {
    return account_.divide(total * kMillisecond, kInterval);
  }

  ProcessTable table_;
  UnsampledAccount account_{table_};
  ProcessId next_id_ = 1 << 30;
};

TEST_F(Unsampled, NamesProgramsLargestFirstAndACauseOnlyIfKnown) {
  run("server", 1000, 995);
  run("small", 100, 0);
  run("sudo", 500, 0).why_unsampled = "it is setuid";
  EXPECT_THAT(divide(650),
              ElementsAre(FieldsAre("sudo", 500 * kMillisecond, "it is setuid"),
                          FieldsAre("small", 100 * kMillisecond, ""), FieldsAre("", 50 * kMillisecond, "")));
  EXPECT_THAT(divide(0), ElementsAre());
}

TEST_F(Unsampled, ShortProcessesAddUpLessTheSamplesThatSomeGot) {
  for (int count = 0; count < 100; count++) {
    RecordedProcess& process = run("sed", 2, count % 20 == 0 ? 10 : 0);
    process.has_told_its_cpu = true;
    table_.end_process(process.id, 0);
  }
  EXPECT_THAT(divide(150), ElementsAre(FieldsAre("sed", 150 * kMillisecond, "too short-lived to sample")));
}

TEST_F(Unsampled, ProgramsThatNobodyCouldMeasureShareTheRest) {
  for (int count = 0; count < 30; count++) account_.count_unmeasured(count < 20 ? "busybox" : "ldconfig");
  EXPECT_THAT(divide(90),
              ElementsAre(FieldsAre("busybox + ldconfig", 90 * kMillisecond, "too short-lived to sample")));
  account_.count_unmeasured("busybox");
  EXPECT_THAT(divide(5000), ElementsAre(FieldsAre("", 5 * kSecond, "")));
}

TEST_F(Unsampled, NeverNamesMoreThanIsMissingInAll) {
  run("first", 300, 0);
  run("second", 200, 0);
  EXPECT_THAT(divide(100), ElementsAre(FieldsAre("first", 100 * kMillisecond, "")));
}

TEST_F(Unsampled, TimeStaysWithTheProgramThatUsedIt) {
  RecordedProcess& process = run("launcher", 100, 0);
  account_.before_exec(process);
  process.known_cpu = 400 * kMillisecond;
  table_.start_program(process.id, {.name = "server"}, 0);
  EXPECT_THAT(divide(400), ElementsAre(FieldsAre("server", 300 * kMillisecond, ""),
                                       FieldsAre("launcher", 100 * kMillisecond, "")));
}

}  // namespace
}  // namespace nfr::jfr
