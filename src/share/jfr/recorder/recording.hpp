#pragma once

#include <vector>

#include "jfr/recorder/outlet_options.hpp"
#include "jfr/recorder/repository.hpp"
#include "jfr/recorder/settings.hpp"
#include "jfr/recorder/source_kind.hpp"
#include "utilities/units.hpp"

namespace nfr::jfr {

// When a recording dumps itself.
struct TriggerOptions {
  // 1 is one processor. 0 is off, here and for the memory.
  double cpu_above = 0;
  uint64_t resident_above = 0;
  // A glob for the program's own events.
  std::string event;
  Nanos event_slower_than = 0;
  Nanos for_at_least = 10 * kSecond;
  Nanos cool_down = 5 * kMinute;
  uint64_t most_files = 5;

  bool any() const { return cpu_above > 0 || resident_above > 0 || !event.empty(); }
};

struct RecordingOptions {
  std::string name;
  Settings settings;
  // One of kHookOptions is on, so the recording is pointless without hooks. A settings file alone does not
  // say that.
  bool insists_on_hooks = false;
  // The user has chosen no sampling interval, nor a settings file that has one.
  bool has_usual_interval = false;
  // It counts only for the recordings that a recorder starts with.
  SourceKind source = SourceKind::kAutomatic;
  Nanos delay = 0;
  Nanos duration = kForever;
  bool disk = true;
  // The disk is only the default.
  bool may_do_without_disk = false;
  // As the user wrote it, with %p and %t.
  std::string filename;
  Nanos max_age = kForever;
  // 0 is no limit.
  uint64_t max_size = 0;
  Nanos flush_interval = kSecond;
  bool dump_on_exit = false;
  std::vector<std::string> reports_on_exit;
  TriggerOptions triggers;
  PushOptions push;
  ListenOptions listen;
};

struct Recording {
  enum class State { kDelayed, kRunning, kStopped };

  // Lets go of the oldest chunks until the limits hold. The newest always stays.
  void trim(Nanos now_since_epoch, uint64_t memory_size);
  uint64_t size() const;

  int64_t id = 0;
  RecordingOptions options;
  // The file name, expanded and absolute; empty if there is none.
  std::string destination;
  State state = State::kDelayed;
  // On the monotonic clock. While it is delayed, when it will start.
  Nanos start = 0;
  Chunks chunks;
  // It has stopped, and all of it is at its destination.
  bool is_written = false;
};

// Which chunks a dump takes. Times are since the epoch.
struct ChunkSelection {
  Nanos begin = 0;
  Nanos end = kForever;
  uint64_t max_size = 0;
};

// Those that overlap the range, less the oldest beyond the size.
Chunks select(const Chunks& chunks, const ChunkSelection& selection);

struct DumpOutcome {
  uint64_t size = 0;
  // Of the chunks that could not be read back.
  std::vector<Error> missing;
};

// Empty, or further lines for a message.
std::string describe_missing(const DumpOutcome& outcome);

// An earlier file of that name stays unless the dump succeeds. A link there is refused.
Result<DumpOutcome> write_dump(const Chunks& chunks, const std::string& path);
// Fails for whatever can be known now to make a dump fail.
Status check_dump_path(const std::string& path);

}  // namespace nfr::jfr
