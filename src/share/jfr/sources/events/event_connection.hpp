#pragma once

#include "jfr/sources/events/application_types.hpp"
#include "jfr/sources/events/counter_clock.hpp"
#include "jfr/sources/source.hpp"
#include "runtime/agent/event_memory_finder.hpp"
#include "transport/event_reader.hpp"

namespace nfr::jfr {

// What the connections of one recorder share.
struct EventContext {
  ChunkWriter& writer;
  const Settings& settings;
  ApplicationTypes types;
  EventRules rules;
  // Tells this recorder from others.
  uint64_t token = 0;
  // Events that ended earlier are an earlier recording's.
  Nanos recording_since = 0;
  uint64_t events_written = 0;
};

// The events of one program and its forked children. What is malformed is dropped and counted.
class EventConnection {
 public:
  EventConnection(std::unique_ptr<os::SharedEventMemory> memory, EventReader reader, ProcessId process,
                  EventContext& context, Pipeline& pipeline);
  EventConnection(const EventConnection&) = delete;
  ~EventConnection() { reader_.leave(context_.token); }

  // After the context's rules have changed.
  void apply_rules();
  // Returns how many bytes were read. `with_housekeeping` also looks for what needs doing only now and then.
  size_t drain(Pipeline& pipeline, size_t budget, bool with_housekeeping);
  bool is_abandoned() const { return memory_->is_abandoned(); }

 private:
  struct Author {
    RecordedProcess* process = nullptr;
    SharedThreadLabel thread;
    ThreadId inner_thread;
  };

  bool take_turn(Pipeline& pipeline, Nanos now);
  void learn_types(Pipeline& pipeline);
  void set_switch(uint32_t index);
  void report_losses(Pipeline& pipeline, bool with_housekeeping);
  int64_t outer_id(int64_t inner, const std::function<std::vector<int64_t>()>& candidates);
  Author find_author(const EventReader::Writer& writer, Pipeline& pipeline);
  void write_records(const EventReader::Writer& writer, ByteSpan records, Pipeline& pipeline);
  bool write_record(const EventRecord& record, ByteReader in, const Author& author, Pipeline& pipeline);
  StackId resolve_stack(ByteReader in, Nanos time, const Author& author, const Chain* chain,
                        Pipeline& pipeline);

  std::unique_ptr<os::SharedEventMemory> memory_;
  EventReader reader_;
  EventContext& context_;
  std::optional<CounterClock> clock_;
  // By their index in the memory. Null for one that is refused, or still being defined.
  std::vector<ApplicationType*> types_;
  std::vector<bool> is_settled_;
  bool has_turn_ = false;
  bool has_told_of_other_reader_ = false;

  // Stands in for a relative that the recorder does not follow, or that has ended or gone on to another
  // program. It has the modules of the last one that was followed.
  RecordedProcess unfollowed_;
  // The process that those are from, and their version.
  std::pair<uint64_t, uint64_t> modules_copied_;
  bool has_own_ids_;
  std::map<int64_t, int64_t> outer_ids_;

  Nanos now_ = 0;
  LossCounts refused_;
  std::string values_;
};

}  // namespace nfr::jfr
