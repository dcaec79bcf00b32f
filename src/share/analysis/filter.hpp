#pragma once

#include <algorithm>
#include <optional>
#include <set>
#include <tuple>

#include "analysis/stack_decoder.hpp"
#include "jfr/consumer/datum.hpp"
#include "utilities/placement.hpp"

namespace nfr::analysis {

// By process and thread id, from when to when since the epoch. Each list is sorted, and none of it overlaps.
using Stretches = std::map<std::pair<int64_t, int64_t>, std::vector<std::pair<Nanos, Nanos>>>;

// A thread and its process, as far as a recording tells.
struct ThreadIdentity {
  std::string name;
  int64_t id = 0;
  std::string process_name;
  int64_t process_id = 0;
  // The latest in the chunk, if the process has given itself one.
  std::string process_title = "";
  // Recorded only for a scope of many processes.
  Placement placement = {};

  // worker (4315)
  std::string label() const { return id != 0 ? name + " (" + std::to_string(id) + ')' : name; }
  const std::string& title_or_name() const { return process_title.empty() ? process_name : process_title; }
  // nginx (pid 4312)
  std::string process_label() const {
    return process_id != 0 ? title_or_name() + " (pid " + std::to_string(process_id) + ')' : process_name;
  }

  // Tells a thread from the others, whatever it is called meanwhile. A virtual thread has only its name.
  using Key = std::tuple<int64_t, int64_t, std::string>;
  Key key() const { return {process_id, id, id == 0 ? name : ""}; }
};

// Which events count. An event that lacks what is asked for, such as a thread, does not.
struct Filter {
  struct Time {
    Nanos value = 0;
    // Else it is since the epoch.
    bool is_from_start = false;

    Nanos since_epoch(Nanos origin) const;
  };

  std::optional<Time> begin;
  std::optional<Time> end;
  // Globs of names, or ids. Any one of a list will do.
  std::vector<std::string> threads;
  std::vector<std::string> processes;
  // For each of kPlacementParts.
  std::array<std::vector<std::string>, kPlacementPartCount> places;
  // Parts of a function's name, or a module's whole name; they may be globs. A stack needs each of the
  // includes, and none of the excludes.
  std::vector<std::string> includes;
  std::vector<std::string> excludes;

  // Only what a thread did during these.
  std::shared_ptr<const Stretches> during;
  std::shared_ptr<const std::set<ThreadIdentity::Key>> hidden_threads;
  // Stacks keep the frames of an interpreter's own C functions.
  bool shows_native = false;

  bool picks_threads() const { return !threads.empty() || during || hidden_threads; }
  bool picks_processes() const {
    return !processes.empty() ||
           std::ranges::any_of(places, [](const auto& names) { return !names.empty(); });
  }
  bool picks_stacks() const { return !includes.empty() || !excludes.empty(); }
  bool is_empty() const {
    return !begin && !end && !picks_processes() && !picks_threads() && !picks_stacks();
  }
  // For events that concern a whole process.
  Filter by_time_and_process() const {
    return {
        .begin = begin, .end = end, .processes = processes, .places = places, .shows_native = shows_native};
  }
};

// For Filter::includes and Filter::excludes.
bool matches_frame(const std::string& pattern, const Function& function);

class ThreadNamer {
 public:
  explicit ThreadNamer(const consumer::Chunk& chunk);
  ThreadIdentity identify(const consumer::Datum& thread) const;

 private:
  void read_titles(const consumer::Chunk& chunk);

  // Of a chunk whose threads name no process.
  ThreadIdentity only_process_;
  // By process id and program.
  std::map<std::pair<int64_t, std::string>, std::string> titles_;
};

// A filter at work on one chunk.
class ChunkFilter {
 public:
  ChunkFilter(const Filter& filter, const consumer::Chunk& chunk);

  bool accepts(const consumer::Type& type, ByteSpan body) { return accepts_all_ || judge(type, body); }
  // For an event that counts at its start, or one that lasts longer than it says.
  bool accepts(const consumer::Type& type, ByteSpan body, Nanos duration) {
    return accepts_all_ || judge(type, body, duration);
  }
  // Of the event that was last accepted: how much of that stretch of time passes, and from when.
  Nanos overlap(Nanos start, Nanos duration) const;
  Nanos first_moment(Nanos start) const;
  // Ask after the last event.
  const Status& status() const { return status_; }

 private:
  bool judge(const consumer::Type& type, ByteSpan body, std::optional<Nanos> length = std::nullopt);
  bool accepts_time(const consumer::Value& start, Nanos length) const;
  bool accepts_thread(const consumer::Value& thread, const consumer::Value& pid);
  std::span<const std::pair<Nanos, Nanos>> times_of(const ThreadIdentity& identity) const;
  std::span<const std::pair<Nanos, Nanos>> times_after(Nanos start) const;
  bool accepts_stack(const consumer::Value& stack);

  const Filter& filter_;
  const consumer::Chunk& chunk_;
  const bool accepts_all_;
  const Nanos begin_;
  const Nanos end_;
  // By the index of the type.
  std::vector<std::optional<consumer::FieldPicker<5>>> fields_;
  std::optional<ThreadNamer> namer_;
  std::optional<StackDecoder> decoder_;
  using Times = std::span<const std::pair<Nanos, Nanos>>;
  // For each thread, when it passes; and the same for that of the last event.
  consumer::KeyMap<Times> threads_;
  Times times_;
  consumer::KeyMap<bool> stacks_;
  // For each pattern, includes first, whether it matches each function.
  std::vector<std::vector<bool>> matches_;
  Status status_;
};

}  // namespace nfr::analysis
