#pragma once

// What a recorder's service needs to run without a program, a disk or the passing of time.

#include <algorithm>
#include <string>
#include <vector>

#include "jfr/service/console.hpp"
#include "jfr/sources/source.hpp"
#include "runtime/system_clock.hpp"

namespace nfr::test {

// A wait takes it straight to the deadline.
class FakeClock final : public Clock {
 public:
  Nanos now() const override { return now_; }
  Nanos since_epoch() const override { return epoch_ + now_; }
  void wait(os::WaitSet& waits) override { now_ = std::max(now_, waits.deadline()); }

  void step_calendar(Nanos step) { epoch_ += step; }

 private:
  Nanos now_ = kSecond;
  Nanos epoch_ = 20000 * kDay;
};

class StringStore final : public jfr::ChunkStore {
 public:
  Status append(const ChunkHeader& header, std::string_view records) override {
    if (file.size() == start_) file.resize(start_ + ChunkHeader::kSize);
    file.replace(start_, ChunkHeader::kSize, header.encode()) += records;
    return {};
  }
  Status close_chunk() override {
    start_ = file.size();
    return {};
  }

  std::string file;

 private:
  size_t start_ = 0;
};

class FakeConsole final : public jfr::Console {
 public:
  void note(const std::string& message) override { notes.push_back(message); }
  void note_out_of_memory() override { notes.emplace_back("out of memory"); }
  void print(std::string_view text) override { output += text; }
  void end_output() override {}

  std::vector<std::string> notes;
  std::string output;
};

// The root's one thread is always busy, and has no stack.
class FakeSource final : public jfr::SampleSource {
 public:
  explicit FakeSource(const Clock& clock) : clock_(clock), sampled_until_(clock.now()) {}

  jfr::SourceKind kind() const override { return jfr::SourceKind::kAgent; }
  void set_interval(Nanos wanted, jfr::Pipeline&) override { interval = wanted; }
  void add_waits(os::WaitSet& waits) const override { waits.wake_by(sampled_until_ + kSecond); }

  void collect(jfr::Pipeline& pipeline, bool) override {
    const Nanos used = clock_.now() - std::exchange(sampled_until_, clock_.now());
    const ProcessId root = pipeline.scope.root();
    if (jfr::RecordedProcess* process = pipeline.processes.find(root))
      pipeline.samples.write(*process, root, clock_.now(), used, pipeline.resolver.placeholder("[busy]"));
  }

  Nanos interval = 0;

 private:
  const Clock& clock_;
  Nanos sampled_until_;
};

}  // namespace nfr::test
