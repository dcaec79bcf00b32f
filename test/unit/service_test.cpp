#include <gmock/gmock.h>

#include <filesystem>

#include "jfr/service/recorder_service.hpp"
#include "runtime/host/background.hpp"
#include "support/fake_recorder.hpp"
#include "support/scratch_directory.hpp"

namespace nfr::jfr {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// Its recordings stay in memory, and are of this process.
class Service : public testing::Test {
 protected:
  void SetUp() override {
    auto source = std::make_unique<test::FakeSource>(clock_);
    source_ = source.get();
    ASSERT_TRUE(service_.attach(os::own_process_id(), {.name = "test"}, {std::move(source), "it is a test"}));
  }

  std::string command(const std::string& line) {
    const os::ControlReply reply = service_.execute(line);
    EXPECT_EQ(reply.outcome, os::ControlReply::Outcome::kDone) << reply.text;
    return reply.text;
  }

  void start(const std::string& options) {
    command(
        "JFR.start disk=false settings=none jdk.ExecutionSample#enabled=true "
        "jdk.ExecutionSample#period=100ms "
        "jdk.DataLoss#enabled=true " +
        options);
  }

  void pass(Nanos time) { run_loop(service_, {clock_.now() + time}, clock_); }
  std::string file() const { return directory_.path() + "/out.jfr"; }

  int samples_in_view() {
    constexpr std::string_view kLabel = "Method Profiling Sample";
    const std::string table = command("JFR.view events-by-name maxage=1d");
    const size_t row = table.find(kLabel);
    if (row == std::string::npos) return 0;
    std::string count = table.substr(row + kLabel.size());
    std::erase(count, ',');
    return std::stoi(count);
  }

  test::ScratchDirectory directory_;
  test::FakeClock clock_;
  test::FakeConsole console_;
  RecorderService service_{console_, clock_};
  test::FakeSource* source_ = nullptr;
};

TEST_F(Service, SamplesOnlyWhileARecordingRuns) {
  pass(kMinute);
  EXPECT_EQ(source_->interval, 0);
  start("name=one");
  EXPECT_EQ(source_->interval, 100 * kMillisecond);
  pass(30 * kSecond);
  EXPECT_EQ(samples_in_view(), 300);
  command("JFR.stop name=one");
  EXPECT_EQ(source_->interval, 0);
  EXPECT_FALSE(service_.has_recordings());
}

TEST_F(Service, SamplesAtTheShortestIntervalThatARecordingAsksFor) {
  start("name=slow");
  command("JFR.start name=quick disk=false jdk.ExecutionSample#period=20ms");
  EXPECT_EQ(source_->interval, 20 * kMillisecond);
  command("JFR.stop name=quick");
  EXPECT_EQ(source_->interval, 100 * kMillisecond);
}

TEST_F(Service, StartsADelayedRecordingOnTime) {
  start("delay=10m");
  pass(10 * kMinute - kMillisecond);
  EXPECT_THAT(command("JFR.check"), HasSubstr("(delayed)"));
  pass(kMillisecond);
  EXPECT_THAT(command("JFR.check"), HasSubstr("(running)"));
  pass(5 * kSecond);
  EXPECT_EQ(samples_in_view(), 50);
}

TEST_F(Service, WritesAndClosesARecordingWhenItsDurationIsOver) {
  start("duration=2m filename=" + file());
  pass(2 * kMinute - kMillisecond);
  EXPECT_FALSE(std::filesystem::exists(file()));
  pass(kMillisecond);
  EXPECT_TRUE(std::filesystem::exists(file()));
  EXPECT_THAT(console_.notes, ElementsAre(HasSubstr("its duration is over")));
  EXPECT_FALSE(service_.has_recordings());
}

TEST_F(Service, KeepsItsMaxAgeAndAtMostTwoChunksMore) {
  start("maxage=4m");
  pass(kHour);
  EXPECT_THAT(samples_in_view(), testing::AllOf(testing::Ge(4 * 600), testing::Le(6 * 600)));
}

TEST_F(Service, ARefusedStartChangesNothing) {
  const os::ControlReply reply = service_.execute("JFR.start disk=false filename=" + file() + "/no/such.jfr");
  EXPECT_EQ(reply.outcome, os::ControlReply::Outcome::kFailed);
  EXPECT_FALSE(service_.has_recordings());
  EXPECT_EQ(source_->interval, 0);
}

TEST_F(Service, TellsOnceOfAJumpOfTheCalendar) {
  start("");
  pass(kMinute);
  EXPECT_THAT(console_.notes, IsEmpty());
  clock_.step_calendar(-kHour);
  pass(kMinute);
  EXPECT_THAT(console_.notes, ElementsAre(HasSubstr("behind the recording's times")));
  EXPECT_EQ(samples_in_view(), 1200);
}

TEST_F(Service, DumpsOnAnOrderlyExitOnlyIfAskedTo) {
  start("duration=1h dumponexit=false filename=" + file());
  EXPECT_TRUE(service_.on_root_end({.exit_status = 0}, [] { return ResourceUsage(); }));
  EXPECT_TRUE(service_.is_finished());
  EXPECT_FALSE(std::filesystem::exists(file()));
}

TEST_F(Service, AlwaysDumpsWhenTheProgramIsKilled) {
  start("duration=1h dumponexit=false filename=" + file());
  EXPECT_TRUE(service_.on_root_end({.signal = 9}, [] { return ResourceUsage(); }));
  EXPECT_TRUE(std::filesystem::exists(file()));
}

}  // namespace
}  // namespace nfr::jfr
