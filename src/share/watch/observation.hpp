#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/ids.hpp"
#include "utilities/placement.hpp"
#include "utilities/time.hpp"

namespace nfr::watch {

// How the time of one or more threads was spent.
struct Usage {
  void add(const Usage& other);
  // Those with the most time first.
  std::vector<std::pair<std::string, Nanos>> commonest_channels() const;
  Nanos seen() const { return running + sleeping + disk_wait + stopped; }

  // By the scheduler's count: on a processor, and ready without one.
  Nanos cpu = 0;
  Nanos queued = 0;
  // By looking. Running includes ready.
  Nanos running = 0;
  Nanos sleeping = 0;
  Nanos disk_wait = 0;
  Nanos stopped = 0;
  // The name is empty where it is hidden.
  std::map<std::string, Nanos> channels;
};

struct SeenThread {
  std::string name;
  Usage usage;
};

struct SeenProcess {
  void add_resident(Nanos time, uint64_t bytes);
  // In bytes a second, by least squares.
  double resident_slope() const;
  // Of all its threads.
  Usage usage() const;

  std::string name;
  // Empty unless it has given itself one.
  std::string title;
  ProcessId parent = 0;
  // Null if it is unknown.
  std::shared_ptr<const Placement> placement;
  // How long it was watched, and the CPU time of all threads meanwhile, those too short to be seen included.
  Nanos watched = 0;
  Nanos cpu = 0;
  bool has_ended = false;
  std::map<ThreadId, SeenThread> threads;
  // When, and how much. There are only so many, however long it is watched.
  std::vector<std::pair<Nanos, uint64_t>> resident;
};

// What was seen of some processes in a stretch of time.
struct Observation {
  // `later` follows this one.
  void add(const Observation& later);
  double per_second(Nanos amount) const {
    return duration > 0 ? static_cast<double>(amount) / static_cast<double>(duration) : 0;
  }

  Nanos duration = 0;
  uint64_t looks = 0;
  // Also of children that came and went between two looks.
  Nanos cpu = 0;
  uint64_t major_faults = 0;
  // What they could use: the machine's, or their container's limit.
  double processors = 1;
  // Of their container's quota.
  int64_t periods = 0;
  int64_t throttled_periods = 0;
  std::map<ProcessId, SeenProcess> processes;
};

}  // namespace nfr::watch
