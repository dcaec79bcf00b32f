#pragma once

#include "analysis/call_tree.hpp"
#include "analysis/function_counts.hpp"

namespace nfr::analysis {

// A profile with its stacks, as a tree of functions. It keeps as much detail as the request asks for.
class CallProfile {
 public:
  using Sample = ChunkSamples::Sample;

  // Where in its function a node's samples were: the line that holds most of them, if one does.
  struct Line {
    uint32_t source = 0;
    uint32_t number : 31 = 0;
    uint32_t has_others : 1 = 0;
    // Its lead over the other lines, in Boyer and Moore's majority vote.
    uint64_t lead = 0;

    void add(FrameDetail frame, uint64_t count);
  };

  explicit CallProfile(ProfileRequest request) : profile{std::move(request)} {}
  CallProfile(const CallProfile&) = delete;

  // As a consumer::ChunkVisitor.
  Result<consumer::Merge> read(const consumer::Chunk& chunk);
  // Call it once, after the last chunk.
  void finish();

  void add(const ChunkSamples& chunk);
  // Leaf first. `details` is empty, or beside `frames`.
  CallTree::NodeId add(std::span<const FunctionId> frames, std::span<const FrameDetail> details,
                       uint64_t count);

  FunctionCounts function_counts() const;
  // Each thread's samples, in the order of time.
  std::vector<std::span<const Sample>> samples_by_thread();

  Profile profile;
  CallTree calls;
  // By node: of the samples that pass through it, those in which it was inlined.
  std::vector<uint64_t> inlined{0};
  // By node, up to the last that has a line.
  std::vector<Line> lines;
  // By node: the time of the samples that end there. It differs from count times interval if that changed.
  std::vector<Nanos> self_time{0};
  // A sample's stack is a node.
  std::vector<Sample> samples;
  // Each has the last name under which it was sampled.
  std::vector<ThreadIdentity> threads;

 private:
  std::map<ThreadIdentity::Key, uint32_t> thread_places_;
};

}  // namespace nfr::analysis
