#include <gmock/gmock.h>

#include "jfr/process/census.hpp"
#include "jfr/process/checked_files.hpp"
#include "jfr/sources/sample_quota.hpp"
#include "utilities/placement.hpp"

namespace nfr::jfr {
namespace {

const std::string kContainerId(64, 'c');

TEST(Placement, KnowsEachRuntimesContainers) {
  for (const std::string& path :
       {"/docker/" + kContainerId, "/system.slice/docker-" + kContainerId + ".scope",
        "/machine.slice/libpod-" + kContainerId + ".scope/container"}) {
    EXPECT_EQ(Placement{path}.container(), kContainerId);
    EXPECT_EQ(Placement{path}.unit(), "");
  }
  EXPECT_EQ(Placement{"/lxc.payload.web/init.scope"}.container(), "web");
  EXPECT_EQ(Placement{"/machine.slice/libpod-conmon-" + kContainerId + ".scope"}.container(), "");
}

TEST(Placement, KnowsPodsUnderBothDrivers) {
  constexpr std::string_view kUid = "0a1b2c3d-1111-2222-3333-444455556666";
  EXPECT_EQ(Placement{"/kubepods/burstable/pod" + std::string(kUid) + '/' + kContainerId}.pod(), kUid);
  EXPECT_EQ(Placement{"/kubepods.slice/kubepods-pod0a1b2c3d_1111_2222_3333_444455556666.slice"}.pod(), kUid);
  EXPECT_EQ(Placement{"/system.slice/podman.service"}.pod(), "");
}

TEST(Placement, ACgroupPicksThoseBelowItButNotItsNamesakes) {
  const PlacementPart& cgroup = kPlacementParts[0];
  EXPECT_TRUE(cgroup.matches({"/a/b"}, "/a"));
  EXPECT_TRUE(cgroup.matches({"/a/b"}, "a/b/"));
  EXPECT_TRUE(cgroup.matches({"/a/b"}, "/"));
  EXPECT_FALSE(cgroup.matches({"/ab"}, "/a"));
  EXPECT_FALSE(cgroup.matches({}, "*"));
}

int admitted_of(SampleQuota& quota, int samples, Nanos cpu_used) {
  quota.begin_batch(samples, cpu_used);
  int admitted = 0;
  for (int sample = 0; sample < samples; sample++) admitted += quota.admits_next() ? 1 : 0;
  return admitted;
}

TEST(SampleQuota, LeavesOutOnlyWhatWasNobodysCpuTime) {
  SampleQuota quota(10 * kMillisecond, kHour);
  EXPECT_EQ(admitted_of(quota, 100, kHour + 800 * kMillisecond), 80);
  EXPECT_EQ(admitted_of(quota, 90, kHour + 1800 * kMillisecond), 90);
  EXPECT_EQ(admitted_of(quota, 110, kHour + 2800 * kMillisecond), 110);
}

TEST(CheckedFiles, VouchesOnlyForWhatWasMappedBeforeTheCheck) {
  const auto module = std::make_shared<const Module>(1, "/bin/a", copy_as_file({}), nullptr);
  const os::CodeMapping mapping{.path = "/bin/a", .file_number = 7, .file_system = 1};
  CheckedFiles files;
  files.add({.control_group = 3}, mapping, module, 100);
  EXPECT_EQ(files.find({3, 99}, mapping), module);
  EXPECT_EQ(files.find({3, 101}, mapping), nullptr);
  EXPECT_EQ(files.find({4, 99}, mapping), nullptr);
  EXPECT_EQ(files.find({3, 99}, {.path = "/bin/b", .file_number = 7, .file_system = 1}), nullptr);
}

class CensusOfAShell : public testing::Test {
 protected:
  using Kind = os::KernelRecord::Kind;
  static constexpr ProcessId kShell = 7;

  void report(Kind kind, ProcessId process, Nanos time, const std::string& path = "") {
    os::KernelRecord record;
    record.kind = kind;
    record.time = time;
    record.process = record.thread = process;
    record.parent_process = record.parent_thread = kShell;
    record.mapping = {0x1000, 0x2000, 0, path};
    census_.apply(record);
  }

  int reads_ = 0;
  Census census_{[this](ProcessId id) -> std::optional<Census::Entry> {
    reads_++;
    if (id != kShell) return std::nullopt;
    return Census::Entry{.name = "sh", .threads = {{kShell, {"sh"}}}};
  }};
};

TEST_F(CensusOfAShell, NamesAProcessThatIsGoneWithoutAskingTheSystem) {
  report(Kind::kStart, 8, 1);
  EXPECT_EQ(census_.look_up(8)->name, "sh");
  report(Kind::kExec, 8, 2);
  report(Kind::kMapping, 8, 3, "/bin/true");
  report(Kind::kEnd, 8, 4);
  EXPECT_EQ(census_.look_up(8)->name, "true");
  EXPECT_THAT(*census_.look_up(kShell)->mappings, testing::IsEmpty());
  EXPECT_EQ(reads_, 1);
}

TEST_F(CensusOfAShell, KeepsNothingOfProcessesThatComeAndGo) {
  for (ProcessId id = 100; id < 10000; id++) {
    report(Kind::kStart, id, id);
    // The end of every tenth is lost.
    if (id % 10 != 0) report(Kind::kEnd, id, id);
  }
  census_.forget_ended(kForever, [](ProcessId, ThreadId, Nanos) {});
  EXPECT_EQ(census_.size(), 991U);
  census_.keep_only({kShell});
  census_.keep_only({kShell});
  EXPECT_EQ(census_.size(), 1U);
}

TEST_F(CensusOfAShell, ForgetsTheCodeOfAProcessWhoseRecordsMayBeLost) {
  report(Kind::kStart, 8, 1);
  report(Kind::kMapping, 8, 2, "/bin/true");
  census_.distrust_all();
  EXPECT_THAT(*census_.look_up(8)->mappings, testing::IsEmpty());
}

}  // namespace
}  // namespace nfr::jfr
