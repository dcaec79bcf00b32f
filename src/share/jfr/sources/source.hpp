#pragma once

#include "jfr/recorder/source_kind.hpp"
#include "jfr/sources/pipeline.hpp"

namespace nfr::jfr {

// Turns something in the outside world into captures, events and news of processes. A recorder has a list.
class Source {
 public:
  virtual ~Source() = default;

  // The scope has its root. This adds the threads and processes that exist already.
  virtual void attach(Pipeline&) {}
  // Between chunks, with the settings of the next. They are all off while no recording runs.
  virtual void configure(const Settings& wanted, Pipeline& pipeline) = 0;
  // Gives up what a fork of the recorder would not keep, until it is configured again.
  virtual void prepare_for_fork(Pipeline&) {}

  virtual void add_waits(os::WaitSet& waits) const = 0;
  // Delivers what has been captured so far; if it is `urgent`, also what it usually gathers for longer.
  virtual void collect(Pipeline& pipeline, bool urgent) = 0;
  // Delivers what belongs into the chunk that is about to end.
  virtual void finish_chunk(Pipeline&) {}
  // Delivers the rest of a process that has ended.
  virtual void release(ProcessId, Pipeline&) {}
};

// A source of CPU samples. It also keeps the table's processes and threads current.
class SampleSource : public Source {
 public:
  virtual SourceKind kind() const = 0;
  // Whether it has ever had access to the root.
  virtual bool has_entered_root() const { return true; }

  void configure(const Settings& wanted, Pipeline& pipeline) override {
    set_interval(wanted.sampling_interval(), pipeline);
  }
  // 0 asks for no samples at present.
  virtual void set_interval(Nanos interval, Pipeline& pipeline) = 0;

  // For a source that covers for another, or has many trees. The process's `cover` is this one's already.
  virtual Status add_process(RecordedProcess&, Pipeline&) { return FUNCTIONALITY_NOT_IMPLEMENTED; }
};

// What a sample source that works from outside is made for.
struct SourceTarget {
  // The root of a scope that has none. Its processes are added one by one.
  static constexpr ProcessId kMany = -1;

  // 0 if it is to cover for another source, and has only the processes that are added to it.
  ProcessId root = 0;
  // The process exists, and its program does not yet.
  bool launching = false;
  // The first that will be set; 0 if none is known.
  Nanos interval = 0;
  // Of a root that is launching.
  bool is_go = false;

  // The `cover` of the processes that a source of this kind has.
  std::optional<SourceKind> cover_by(SourceKind kind) const {
    return root == 0 ? std::optional(kind) : std::nullopt;
  }
};

struct ChosenSource {
  std::unique_ptr<SampleSource> source;
  // For the recording.
  std::string reason;
};

}  // namespace nfr::jfr
