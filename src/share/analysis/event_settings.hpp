#pragma once

#include <map>

#include "jfr/consumer/chunk.hpp"

namespace nfr::analysis {

// The settings under which one chunk was recorded. Finding them takes a pass over its events.
class EventSettings {
 public:
  explicit EventSettings(const consumer::Chunk& chunk);

  // Empty if the chunk does not say.
  std::string_view value(std::string_view event, std::string_view setting) const;
  // Whether any of the events is on. They are listed as for choose_types.
  bool is_enabled(std::string_view events) const;
  Nanos threshold(std::string_view event) const;
  // In nfr's recordings, a wait for a lock of just this length stands for that much of shorter waits, so it
  // counts at its start. Negative for other recordings.
  Nanos sampled_wait() const;

 private:
  const consumer::Chunk& chunk_;
  std::map<std::pair<uint64_t, std::string>, std::string> values_;
};

}  // namespace nfr::analysis
