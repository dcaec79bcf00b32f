#pragma once

#include "jfr/stacks/sample_writer.hpp"
#include "symbols/module_cache.hpp"

namespace nfr::jfr {

// Where a source delivers.
struct SampleSink {
  ProcessTable& tree;
  SampleWriter& samples;
  ModuleCache& modules;
  const CPUPerformanceInterface& counters;
};

// What a source that works from outside is made for.
struct SourceTarget {
  ProcessId root = 0;
  // The process exists, and its program does not yet.
  bool launching = false;
  // The first that will be set; 0 if none is known.
  Nanos interval = 0;
};

// A way of capturing threads' registers and stacks.
class SampleSource {
 public:
  virtual ~SampleSource() = default;

  // As --source spells it.
  virtual std::string_view name() const = 0;
  // The tree has its root. This adds the threads and processes that exist already.
  virtual void attach(const SampleSink&) {}
  // 0 asks for no samples at present.
  virtual void set_interval(Nanos interval, const SampleSink& sink) = 0;

  // Gives up what a fork of the recorder would not keep, until the interval is set again.
  virtual void prepare_for_fork(const SampleSink&) {}

  virtual void add_waits(os::WaitSet& waits) const = 0;
  // Delivers what has been captured so far; if it is `urgent`, also what it usually gathers for longer.
  virtual void collect(const SampleSink& sink, bool urgent) = 0;
  // Delivers the rest of a process that has ended.
  virtual void release(ProcessId process, const SampleSink& sink) = 0;
  // Whether it has ever had access to the root of the tree.
  virtual bool has_entered_root() const { return true; }
};

struct ChosenSource {
  std::unique_ptr<SampleSource> source;
  // For the recording.
  std::string reason;
};

}  // namespace nfr::jfr
