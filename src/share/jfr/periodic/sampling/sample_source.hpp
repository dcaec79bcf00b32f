#pragma once

#include "jfr/periodic/sampling/sample_writer.hpp"
#include "symbols/module_cache.hpp"

namespace nfr::jfr {

// Where a source delivers.
struct SampleSink {
  ProcessTree& tree;
  SampleWriter& samples;
  ModuleCache& modules;
};

// A way of capturing threads' registers and stacks.
class SampleSource {
 public:
  virtual ~SampleSource() = default;

  // As --source spells it.
  virtual std::string_view name() const = 0;
  // 0 asks for no samples at present.
  virtual void set_interval(Nanos interval) = 0;

  virtual void add_waits(os::WaitSet& waits) const = 0;
  // Delivers what has been captured so far.
  virtual void collect(const SampleSink& sink) = 0;
  // Delivers the rest of a process that has ended.
  virtual void release(ProcessId process, const SampleSink& sink) = 0;
  // Whether it has ever had access to the root of the tree.
  virtual bool has_entered_root() const = 0;
};

}  // namespace nfr::jfr
