#pragma once

#include <set>

#include "jfr/recorder/recording.hpp"
#include "jfr/sources/events/event_connection.hpp"

namespace nfr::jfr {

// Finds the recorded programs that have events of their own, whatever the sample source, and gathers those.
class EventCollector final : public Source {
 public:
  EventCollector(ChunkWriter& writer, const Settings& settings);

  void configure(const Settings& wanted, Pipeline& pipeline) override;
  void add_waits(os::WaitSet& waits) const override;
  // If it is `urgent`, all that has been committed. Else a part, so that chunks keep to their size.
  void collect(Pipeline& pipeline, bool urgent) override;
  // Turns the programs' types off.
  void detach() { connections_.clear(); }

  // These are the recordings that run from now on.
  void watch_triggers(const std::vector<Recording>& recordings);
  // Of the events that a recording's trigger is about, the longest since the last call.
  std::optional<std::pair<std::string, Nanos>> take_longest(int64_t recording);
  uint64_t events_written() const { return context_->events_written; }
  // For events that could not be stored.
  void take_back(uint64_t events) { context_->events_written -= events; }
  // Those of the settings that no type has matched so far.
  std::vector<std::string> unmatched_patterns();

 private:
  struct Watch {
    EventRule pattern;
    std::optional<std::pair<std::string, Nanos>> longest;
  };

  void search(Pipeline& pipeline, Nanos now);
  // False if it has no memory for events.
  bool connect(ProcessId process, Pipeline& pipeline);
  void update_watches();

  // On the heap for its size.
  std::unique_ptr<EventContext> context_;
  // By the identity of their memory.
  std::map<std::pair<uint64_t, uint64_t>, std::unique_ptr<EventConnection>> connections_;
  std::set<std::pair<uint64_t, uint64_t>> refused_;
  // By recording.
  std::map<int64_t, Watch> watches_;
  std::set<std::string> patterns_;
  Nanos next_search_ = 0;
  Nanos next_round_ = 0;
  Nanos next_housekeeping_ = 0;
};

}  // namespace nfr::jfr
