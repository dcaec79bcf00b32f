#pragma once

#include <deque>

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

  // A tree that is kBounded folds its rarest stacks as it grows; see folding.hpp.
  enum class Size { kExact, kBounded };
  // Leaf first, with the samples that end there and their time.
  using StackVisitor = std::function<void(std::span<const FunctionId>, uint64_t count, Nanos time)>;

  explicit CallProfile(ProfileRequest request, Size size = Size::kBounded);
  CallProfile(const CallProfile&) = delete;

  // As a consumer::ChunkVisitor.
  Result<consumer::Merge> read(const consumer::Chunk& chunk);
  // Call it once, after the last chunk.
  void finish();

  void add(const ChunkSamples& chunk);
  // Leaf first. `details` is empty, or beside `frames`.
  CallTree::NodeId add(std::span<const FunctionId> frames, std::span<const FrameDetail> details,
                       uint64_t count);

  // These two are exact even if the tree is folded. A stack may then be visited more than once.
  void for_each_stack(const StackVisitor& visit) const;
  FunctionCounts function_counts() const;
  // The samples that have lost callers in the tree.
  uint64_t folded_samples() const { return folded_samples_; }
  // Whether the node is `[rare calls]` or a leaf on that.
  bool is_folded(CallTree::NodeId node) const;
  // Each thread's samples, in the order of time.
  std::vector<std::span<const Sample>> samples_by_thread();

  Profile profile;
  CallTree calls;
  // By node, up to the last that has any: of the samples that pass through it, those in which it was inlined.
  std::vector<uint64_t> inlined;
  // By node, up to the last that has a line.
  std::vector<Line> lines;
  // By node: the time of the samples that end there. It differs from count times interval if that changed.
  std::vector<Nanos> self_time{0};
  // A sample's stack is a node.
  std::vector<Sample> samples;
  // Each has the last name under which it was sampled.
  std::vector<ThreadIdentity> threads;

 private:
  struct RareStack {
    size_t depth = 0;
    uint64_t count = 0;
    Nanos time = 0;
  };

  void fold();

  size_t size_to_fold_at_;
  std::optional<FunctionId> rare_calls_;
  uint64_t folded_samples_ = 0;
  // The stacks that were folded, as they were. A frame takes four bytes here, and about sixty in the tree.
  std::deque<RareStack> rare_stacks_;
  std::deque<FunctionId> rare_frames_;
  // While a chunk is added, the nodes of its stacks so far.
  std::vector<CallTree::NodeId> leaves_;
  std::map<ThreadIdentity::Key, uint32_t> thread_places_;
};

}  // namespace nfr::analysis
