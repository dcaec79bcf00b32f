#pragma once

#include "jfr/sources/pipeline.hpp"
#include "transport/hook_records.hpp"

namespace nfr::jfr {

// Writes the waits for one process's locks, and who held them.
class LockWriter {
 public:
  struct Event {
    Address lock;
    LockKind kind;
    Nanos time;
    Nanos weight;
    SharedThreadLabel thread;
    StackId stack;
  };

  // `holder` is null if it is not known.
  void write_wait(const Event& wait, SharedThreadLabel holder, const RecordedProcess& process,
                  Pipeline& pipeline);
  void write_release(const Event& release, const RecordedProcess& process, Pipeline& pipeline);

 private:
  std::string name_of(const Event& event, const RecordedProcess& process);
  void write_held(const Event& release, const RecordedProcess& process, Pipeline& pipeline);

  // By module and address in its file. Empty for a lock that is in no variable.
  HashMap<std::pair<uint64_t, uint64_t>, std::string> variables_;
  // The futexes that a wait has shown to be mutexes. A release comes before the wait that it ends, so it has
  // to wait for that.
  HashMap<uint64_t, bool> is_mutex_;
  std::vector<Event> unproven_releases_;
};

}  // namespace nfr::jfr
