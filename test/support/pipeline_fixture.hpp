#pragma once

#include <gmock/gmock.h>

#include "jfr/consumer/datum.hpp"
#include "jfr/consumer/recording.hpp"
#include "support/fake_recorder.hpp"

namespace nfr::test {

// A pipeline with an open chunk in memory, and processes that exist only in its table.
class PipelineFixture : public testing::Test {
 protected:
  // Beyond the ids of every system.
  static constexpr ProcessId kRoot = 0x7fff'0001;
  static constexpr ProcessId kChild = kRoot + 1;
  static constexpr Nanos kInterval = 10 * kMillisecond;

  PipelineFixture() {
    writer_.begin_chunk(clock_.now());
    pipeline_.resolver.set_depth(64);
    pipeline_.stacks.set_depth(64);
    pipeline_.scope.set_root(kRoot, {.name = "root"});
  }

  jfr::RecordedProcess& root() { return *pipeline_.processes.find(kRoot); }

  jfr::RecordedProcess& fork(ProcessId child = kChild) {
    return pipeline_.processes.start_program(child, {.parent = kRoot, .name = "root", .forked = true},
                                             clock_.now());
  }

  void next_chunk() {
    ASSERT_TRUE(writer_.flush(clock_.now()));
    ASSERT_TRUE(writer_.end_chunk());
    writer_.begin_chunk(clock_.now());
  }

  // What `describe` makes of each event of that type that has been written.
  std::vector<std::string> written(std::string_view type,
                                   const std::function<std::string(const consumer::Datum&)>& describe) {
    EXPECT_TRUE(writer_.flush(clock_.now()));
    std::vector<std::string> lines;
    const auto outcome =
        consumer::read_recording(as_bytes(store_.file), consumer::in_order([&](const consumer::Chunk& chunk) {
                                   chunk.for_each_event([&](const consumer::Type& each, ByteSpan body) {
                                     if (each.name == type) lines.push_back(describe({chunk, each, body}));
                                   });
                                   return Status();
                                 }));
    EXPECT_TRUE(outcome && outcome->damage.empty());
    return lines;
  }

  FakeClock clock_;
  StringStore store_;
  jfr::Settings settings_;
  jfr::ChunkWriter writer_{store_, settings_, clock_};
  jfr::Pipeline pipeline_{writer_, settings_};
};

}  // namespace nfr::test
