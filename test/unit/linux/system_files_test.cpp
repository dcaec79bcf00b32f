#include <gmock/gmock.h>
#include <unistd.h>

#include "linux/cgroup.hpp"
#include "linux/procfs.hpp"
#include "support/scratch_directory.hpp"

namespace nfr::os {
namespace {

Nanos ticks(int64_t count) { return count * (kSecond / sysconf(_SC_CLK_TCK)); }

TEST(Procfs, ATasksNameMayHoldAnything) {
  const TaskStat stat =
      parse_task_stat("7 (a) R (b\n) S 1 7 7 0 -1 4194304 80 0 0 0 11 12 13 14 20 0 3 0 9876 5652480 225\n")
          .value_or(TaskStat{});
  EXPECT_EQ(stat.state, 'S');
  EXPECT_EQ(stat.times.own.user, ticks(11));
  EXPECT_EQ(stat.times.own.system, ticks(12));
  EXPECT_EQ(stat.times.children.total(), ticks(27));
  EXPECT_EQ(stat.threads, 3);
  EXPECT_EQ(stat.start_ticks, 9876U);
  EXPECT_FALSE(parse_task_stat("7 (a) S 1 7"));
  EXPECT_FALSE(parse_task_stat(""));
}

TEST(Procfs, WaitingIsIdleAndGuestsCountOnce) {
  const MachineCpuTimes times =
      parse_machine_times("cpu  1 2 4 8 16 32 64 128 256 512\ncpu0 9 9 9 9\n").value_or(MachineCpuTimes{});
  EXPECT_EQ(times.idle, ticks(8 + 16));
  EXPECT_EQ(times.busy, ticks(1 + 2 + 4 + 32 + 64 + 128));
  EXPECT_FALSE(parse_machine_times("cpu0 9 9 9 9\n"));
}

TEST(Procfs, OnlyCodeFromFilesIsListed) {
  EXPECT_THAT(parse_code_mappings("1000-2000 r--p 00000000 08:01 5   /bin/a\n"
                                  "2000-5000 r-xp 0000a000 08:01 5   /opt/my app/a (deleted)\n"
                                  "6000-7000 rwxp 00000000 00:00 0\n"
                                  "8000-9000 r-xp 00000000 00:00 0   [vdso]\n"),
              testing::ElementsAre(testing::FieldsAre(0x2000, 0x5000, 0xa000, "/opt/my app/a", 5, 0x801)));
}

TEST(Procfs, CpuListsHaveRanges) {
  EXPECT_THAT(parse_cpu_list("0-2,8\n"), testing::ElementsAre(0, 1, 2, 8));
  EXPECT_THAT(parse_cpu_list("all"), testing::IsEmpty());
}

class Cgroups : public testing::Test {
 protected:
  void write(std::initializer_list<std::pair<const char*, const char*>> files) const {
    for (const auto& [name, text] : files) root_.write(name, std::string(text) + "\n");
  }

  // A line of mountinfo.
  std::string mount(const std::string& from, const std::string& at, const std::string& kind) const {
    return "30 20 0:26 " + from + " " + root_.path() + at + " rw shared:4 - " + kind + "\n";
  }

  test::ScratchDirectory root_;
};

TEST_F(Cgroups, Version2TakesTheTightestAncestor) {
  write({{"pod/cpu.max", "150000 100000"},
         {"pod/memory.max", "4096"},
         {"pod/app/cpu.max", "max 100000"},
         {"pod/app/cpu.weight", "50"},
         {"pod/app/cpuset.cpus.effective", "0-7"},
         {"pod/app/memory.max", "8192"},
         {"pod/app/memory.high", "max"},
         {"pod/app/memory.swap.max", "1024"},
         {"pod/app/memory.current", "100"},
         {"pod/app/memory.swap.current", "20"},
         {"pod/app/memory.events", "high 1\nmax 6"},
         {"pod/app/cpu.stat",
          "usage_usec 9\nuser_usec 5\nsystem_usec 4\nnr_periods 30\nnr_throttled 3\nthrottled_usec 7"}});
  const ControlGroups groups("0::/pod/app\n", mount("/", "", "cgroup2 cgroup2 rw"));
  EXPECT_THAT(groups.limits(),
              testing::FieldsAre("cgroupv2", 100 * kMillisecond, 150 * kMillisecond, 50, 2, -1, 4096, 5120));
  EXPECT_THAT(groups.usage(), testing::FieldsAre(9000, 5000, 4000, 30, 3, 7000, 100, 120, 6));
}

TEST_F(Cgroups, Version1InAContainerSeesItsGroupAtTheMountPoint) {
  write({{"cpu/cpu.cfs_quota_us", "50000"},
         {"cpu/cpu.cfs_period_us", "100000"},
         {"cpu/cpu.shares", "1024"},
         {"cpu/cpu.stat", "nr_periods 30\nnr_throttled 3\nthrottled_time 7"},
         {"cpu/cpuacct.usage", "9"},
         {"memory/memory.limit_in_bytes", "4096"},
         {"memory/memory.soft_limit_in_bytes", "9223372036854771712"},
         {"memory/memory.usage_in_bytes", "100"},
         {"memory/memory.failcnt", "6"}});
  const ControlGroups groups("4:memory:/box\n3:cpu,cpuacct:/box\n0::/\n",
                             mount("/box", "/cpu", "cgroup cgroup rw,cpu,cpuacct") +
                                 mount("/box", "/memory", "cgroup cgroup rw,memory") +
                                 mount("/", "/unified", "cgroup2 cgroup2 rw"));
  EXPECT_THAT(groups.limits(),
              testing::FieldsAre("cgroupv1", 100 * kMillisecond, 50 * kMillisecond, 1024, 1, -1, 4096, -1));
  EXPECT_THAT(groups.usage(), testing::FieldsAre(9, -1, -1, 30, 3, 7, 100, -1, 6));
}

TEST_F(Cgroups, AGroupOutsideEveryMountIsNone) {
  EXPECT_TRUE(ControlGroups("", "").empty());
  EXPECT_TRUE(ControlGroups("0::/other\n", mount("/box", "", "cgroup2 cgroup2 rw")).empty());
}

TEST_F(Cgroups, AMountsRootMatchesOnlyWholeNames) {
  EXPECT_TRUE(ControlGroups("0::/box2\n", mount("/box", "", "cgroup2 cgroup2 rw")).empty());
}

}  // namespace
}  // namespace nfr::os
