#pragma once

#include "analysis/function_counts.hpp"

namespace nfr::analysis {

// kCaller is the innermost function of the program's own. The four before it are in the order of
// kPlacementParts.
enum class Grouping : uint8_t {
  kFunction,
  kProcess,
  kThread,
  kModule,
  kFile,
  kLine,
  kCgroup,
  kContainer,
  kPod,
  kUnit,
  kCaller
};

// Null unless it groups by where processes run.
const PlacementPart* placement_part_of(Grouping grouping);

// How much a GroupCounts must be told.
Detail detail_for(Grouping grouping);

// Self and total by something other than the function.
class GroupCounts {
 public:
  struct Row {
    // The process's or thread's name, the module, the file, or the function. Empty if it is not known.
    std::string name;
    // A thread's process, the module of a function or of unknown source, or a line's function.
    std::string context;
    // Of a process or a thread, or a line's number.
    int64_t number = 0;
    uint64_t self = 0;
    uint64_t total = 0;
  };

  // The profile must outlive it.
  GroupCounts(const Profile& profile, Grouping grouping) : profile_(profile), grouping_(grouping) {}

  void add(const ChunkSamples& samples);
  // By self, then total.
  std::vector<Row> ranked() const;

 private:
  using Key = std::tuple<int64_t, std::string, std::string>;

  uint32_t place_of(const Key& key, const Row& row);
  void add_threads(const ChunkSamples& samples);
  // Absent for a frame that is in no group.
  std::optional<uint32_t> group_of(FunctionId function, FrameDetail detail);

  const Profile& profile_;
  const Grouping grouping_;
  std::map<Key, uint32_t> places_;
  std::map<std::tuple<FunctionId, uint32_t, uint32_t>, std::optional<uint32_t>> known_frames_;
  std::vector<Row> rows_;
};

// For each interpreted function, the line that has most of its self, or else most of its total.
class HottestLines {
 public:
  void add(const ChunkSamples& samples, const FunctionTable& functions);
  // 0 if none is known.
  uint32_t of(FunctionId function) const;

 private:
  // By function and line.
  std::map<std::pair<FunctionId, uint32_t>, std::pair<uint64_t, uint64_t>> self_and_total_;
};

}  // namespace nfr::analysis
