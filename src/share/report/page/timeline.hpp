#pragma once

#include "analysis/call_profile.hpp"
#include "report/page/event_history.hpp"
#include "report/page/flame_tree.hpp"

namespace nfr::report {

// Cuts a recording into slots of a round length, which are what a range on the page is made of.
class Timeline {
 public:
  Timeline(const analysis::RecordingInfo& about, const analysis::ProfileRequest& request, Nanos interval);

  // The slots, the readings and the crashes, as members of an object.
  void write(Json& json) const;
  // The same for the program's own events: in each slot how many ended, and the longest of them.
  void write_events(const EventHistory& events, Json& json) const;
  // The same for a lane a thread, with its samples by slot and box.
  void write_lanes(const analysis::CallProfile& calls, const FlameTree& tree, const ThreadSet& idle,
                   Json& json) const;
  // Puts each process's last snapshot of each slot in place of the samples of a live heap. Its lanes then
  // say which of them count.
  void add_snapshots(analysis::CallProfile& live) const;

 private:
  // From the start of the first slot, and within the last.
  Nanos offset_of(Nanos time) const;
  void write_snapshots(const analysis::LiveHeap& heap, int64_t process_id, Json& json) const;
  void write_readings(std::string_view key, std::span<const analysis::RecordingInfo::Reading> readings,
                      double scale, Json& json) const;

  const analysis::RecordingInfo& about_;
  // Since the epoch.
  Nanos start_ = 0;
  // What the slots hold, from the origin.
  Nanos first_ = 0;
  Nanos last_ = 0;
  Nanos slot_ = kMillisecond;
  int64_t slots_ = 1;
};

}  // namespace nfr::report
