#pragma once

#include <deque>
#include <functional>
#include <map>
#include <unordered_map>

#include "runtime/process/kernel_sampler.hpp"

namespace nfr::jfr {

// What the kernel has said of every process of a machine or a control group. Most are never sampled, so this
// opens no file and writes no event. It keeps just enough to name and unwind a process that is gone by the
// time that its sample is read.
class Census {
 public:
  struct Thread {
    // It may be empty if it was there before the census.
    std::string name;
    Nanos ended = 0;
  };

  struct Entry {
    ProcessId parent = 0;
    std::string name;
    // In the order in which they were made. A fork shares them until either maps more.
    std::shared_ptr<std::vector<os::CodeMapping>> mappings = std::make_shared<std::vector<os::CodeMapping>>();
    std::map<ThreadId, Thread> threads;
    // When its program began, or else when the system was asked about it. The other is 0.
    Nanos started = 0;
    Nanos read_at = 0;
    // It has had all its mappings since then.
    Nanos mapped_by = 0;
    bool is_fork = false;
    // Counts up through the census. It changes with the program, and whenever the entry is read anew.
    uint64_t version = 0;
    bool is_outdated = false;
    bool was_absent = false;
  };

  // Asks the system. Nothing for a process that is gone.
  using Reader = std::function<std::optional<Entry>(ProcessId)>;

  explicit Census(Reader read) : read_(std::move(read)) {}

  // Any but a sample.
  void apply(const os::KernelRecord& record);
  // One that is unknown or outdated is read. Null if it is unknown and gone.
  Entry* look_up(ProcessId id);
  const Entry* find(ProcessId id) const;
  size_t size() const { return entries_.size(); }

  // Records have been lost, so any entry may be wrong.
  void distrust_all();
  // Forgets the threads that ended before `time`, and with its last thread a process. `on_end` is told of
  // each, with the time of its end.
  void forget_ended(Nanos time, const std::function<void(ProcessId, ThreadId, Nanos)>& on_end);
  // Forgets those that were missing from this sorted list and from the last: they have left the group, or
  // their end was lost.
  void keep_only(const std::vector<ProcessId>& members);

 private:
  struct End {
    Nanos time;
    ProcessId process;
    ThreadId thread;
  };

  void start(const os::KernelRecord& record);
  void exec(const os::KernelRecord& record);
  static void map(Entry& entry, const os::CodeMapping& mapping);

  Reader read_;
  std::unordered_map<ProcessId, Entry> entries_;
  std::deque<End> ends_;
  uint64_t last_version_ = 0;
};

// The Reader that asks the real system.
std::optional<Census::Entry> read_census_entry(ProcessId id);

}  // namespace nfr::jfr
