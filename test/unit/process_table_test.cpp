#include "analysis/well_known.hpp"
#include "support/modules.hpp"
#include "support/pipeline_fixture.hpp"

namespace nfr::test {
namespace {

using testing::ElementsAre;

class Processes : public PipelineFixture {
 protected:
  static constexpr Address kBias = 0x1000'0000;

  std::vector<std::string> threads_in(std::string_view type) {
    return written(type, [](const consumer::Datum& event) { return analysis::thread_name(event["thread"]); });
  }

  jfr::ProcessTable& table_ = pipeline_.processes;
  jfr::Scope& scope_ = pipeline_.scope;
  MappedModule library_{open_module(NFR_SPECIMEN), kBias};
};

TEST_F(Processes, AThreadEndsUnderItsLastName) {
  table_.start_thread(root(), 7, 0, "first", 1);
  jfr::ProcessTable::rename_thread(root(), 7, "second");
  table_.end_thread(root(), 7, std::nullopt, 2);
  EXPECT_THAT(threads_in("jdk.ThreadStart"), ElementsAre("first"));
  EXPECT_THAT(threads_in("jdk.ThreadEnd"), ElementsAre("second"));
}

TEST_F(Processes, AThreadKeepsTheNameThatItsCreatorGaveItEarly) {
  jfr::ProcessTable::rename_thread(root(), 7, "worker");
  table_.start_thread(root(), 7, 0, "inherited", 1);
  EXPECT_THAT(threads_in("jdk.ThreadStart"), ElementsAre("worker"));
}

TEST_F(Processes, AReusedThreadIdEndsTheEarlierThread) {
  table_.start_thread(root(), 7, 0, "earlier", 1);
  table_.start_thread(root(), 7, 0, "later", 2);
  EXPECT_THAT(threads_in("jdk.ThreadEnd"), ElementsAre("earlier"));
  EXPECT_EQ(root().threads.at(7).name, "later");
}

TEST_F(Processes, AForkInheritsTheModulesAndAnExecDropsThem) {
  root().address_space.load(library_, false);
  jfr::RecordedProcess& child = fork();
  table_.start_thread(child, kChild, 0, "child", 1);
  EXPECT_NE(child.address_space.reported().find(kBias), nullptr);

  table_.start_program(kChild, {.parent = kRoot, .name = "other"}, 2);
  EXPECT_EQ(child.address_space.reported().find(kBias), nullptr);
  EXPECT_THAT(threads_in("jdk.ThreadEnd"), ElementsAre("child"));
  EXPECT_NE(root().address_space.reported().find(kBias), nullptr);
}

TEST_F(Processes, AnonymousCodeEndsALibraryOnlyInThePlaceOfItsCode) {
  jfr::AddressSpace& space = root().address_space;
  space.load(library_, false);
  space.map(kRoot, {.start = library_.end - 8, .end = library_.end + 4096}, pipeline_.modules);
  EXPECT_NE(space.reported().find(kBias), nullptr);
  space.map(kRoot, {.start = library_.start, .end = library_.end}, pipeline_.modules);
  EXPECT_EQ(space.reported().find(kBias), nullptr);
}

TEST_F(Processes, WhatAForkUnloadsStaysInItsParent) {
  root().address_space.load(library_, false);
  fork().address_space.unload(kBias);
  EXPECT_EQ(table_.find(kChild)->address_space.reported().find(kBias), nullptr);
  EXPECT_NE(root().address_space.reported().find(kBias), nullptr);
}

TEST_F(Processes, ALibraryIsWrittenOnceInEachChunk) {
  const auto libraries = [&] {
    return written("jdk.NativeLibrary", [](const consumer::Datum& event) { return event["name"].text(); });
  };
  root().address_space.load(library_, false);
  table_.notice_modules(fork(), 1);
  table_.notice_modules(root(), 1);
  pipeline_.process_events.write_libraries(1);
  EXPECT_THAT(libraries(), ElementsAre(NFR_SPECIMEN));
  next_chunk();
  pipeline_.process_events.write_libraries(2);
  EXPECT_THAT(libraries(), ElementsAre(NFR_SPECIMEN, NFR_SPECIMEN));
}

TEST_F(Processes, TheOldestSurvivorTakesTheRootsPlace) {
  fork(kChild + 1);
  fork(kChild);
  table_.end_process(kRoot, 1);
  EXPECT_TRUE(scope_.root_end());
  EXPECT_EQ(scope_.running_count(), 2U);
  scope_.promote_oldest();
  EXPECT_EQ(scope_.root(), kChild + 1);
  EXPECT_EQ(scope_.first_root(), kRoot);
  EXPECT_FALSE(scope_.root_end());
}

TEST_F(Processes, ARootInExitNoLongerCountsAsRunning) {
  scope_.announce_exit(fork(), 1);
  EXPECT_FALSE(scope_.root_end());
  scope_.announce_exit(root(), 3);
  EXPECT_EQ(scope_.root_end().value_or(os::ProgramEnd()).exit_status, 3);
  EXPECT_EQ(scope_.running_count(), 1U);
}

TEST_F(Processes, OnlyAChildThatHasNotCalledIsWaitedFor) {
  jfr::Scope::announce_child(root(), kSecond);
  fork();
  scope_.announce_exit(root(), 0);
  EXPECT_EQ(scope_.child_expected_until(), 0);
  jfr::Scope::announce_child(root(), kSecond);
  table_.end_process(kRoot, kSecond);
  EXPECT_GT(scope_.child_expected_until(), kSecond);
}

TEST_F(Processes, TheCpuTimeOfEveryRootCounts) {
  fork();
  table_.end_process(kRoot, 1);
  pipeline_.resources.set_root_usage({.cpu = {2 * kSecond, kSecond}});
  scope_.promote_oldest();
  table_.end_process(kChild, 2);
  pipeline_.resources.set_root_usage({.cpu = {kSecond, 0}});
  EXPECT_EQ(pipeline_.resources.read_cpu_times().total(), 4 * kSecond);
}

}  // namespace
}  // namespace nfr::test
