#pragma once

#include <memory>

#include "jfr/recorder/per_chunk.hpp"

namespace nfr::jfr {

// A thread as an event names it. It never changes, so an event that is written later has the name of its
// own moment, in whichever chunk is open by then.
class ThreadLabel {
 public:
  ThreadLabel(std::string name, ThreadId id, std::string process_name, ProcessId process,
              std::shared_ptr<const Placement> placement = nullptr)
      : name_(std::move(name)),
        id_(id),
        process_name_(std::move(process_name)),
        process_(process),
        placement_(std::move(placement)) {}

  PoolKey key(ChunkWriter& writer) const {
    PoolKey& key = key_.in(writer);
    Constants& constants = writer.constants();
    if (key == PoolKey::kNull)
      key = constants.thread(name_, id_, constants.process(process_name_, process_, placement_.get()),
                             process_);
    return key;
  }

 private:
  std::string name_;
  ThreadId id_;
  std::string process_name_;
  ProcessId process_;
  std::shared_ptr<const Placement> placement_;
  mutable PerChunk<PoolKey> key_;
};

using SharedThreadLabel = std::shared_ptr<const ThreadLabel>;

}  // namespace nfr::jfr
