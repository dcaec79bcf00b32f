#pragma once

#include <span>
#include <utility>
#include <vector>

#include "jfr/consumer/key_map.hpp"

namespace nfr::analysis {

// Stacks, joined where they start alike. What a frame's number stands for is up to the owner.
class CallTree {
 public:
  using NodeId = uint32_t;
  // Stands for no frame. It is nobody's child or sibling, so it also ends those lists.
  static constexpr NodeId kRoot = 0;

  struct Node {
    uint32_t frame = 0;
    NodeId parent = kRoot;
    NodeId first_child = kRoot;
    NodeId next_sibling = kRoot;
    // The samples whose stack ends here.
    uint64_t self = 0;
  };

  // Adds the child if it is new.
  NodeId child(NodeId parent, uint32_t frame) {
    // Most calls have one callee, which lies next to them in memory. Only the others are in the map.
    const auto fresh = static_cast<NodeId>(nodes_.size());
    const NodeId first = nodes_[parent].first_child;
    if (first == kRoot) {
      nodes_.push_back({frame, parent});
      return nodes_[parent].first_child = fresh;
    }
    if (nodes_[first].frame == frame) return first;
    const auto [found, is_new] = children_.try_emplace(uint64_t{parent} << 32 | frame, fresh);
    if (is_new) nodes_.push_back({frame, parent, kRoot, std::exchange(nodes_[first].next_sibling, fresh)});
    return found->second;
  }

  // kRoot if there is none.
  NodeId find_child(NodeId parent, uint32_t frame) const {
    const NodeId first = nodes_[parent].first_child;
    if (first == kRoot || nodes_[first].frame == frame) return first;
    const auto found = children_.find(uint64_t{parent} << 32 | frame);
    return found != children_.end() ? found->second : kRoot;
  }

  // Root first, each frame and node of the stack that was placed last.
  std::span<const std::pair<uint32_t, NodeId>> last_path() const { return last_path_; }

  // The frames are leaf first.
  NodeId place(std::span<const uint32_t> frames) {
    // Stacks that follow each other in time mostly start alike.
    size_t depth = 0;
    while (depth < std::min(frames.size(), last_path_.size()) &&
           last_path_[depth].first == frames[frames.size() - 1 - depth])
      depth++;
    last_path_.resize(frames.size());
    NodeId node = depth > 0 ? last_path_[depth - 1].second : kRoot;
    for (; depth < frames.size(); depth++) {
      const uint32_t frame = frames[frames.size() - 1 - depth];
      node = child(node, frame);
      last_path_[depth] = {frame, node};
    }
    return node;
  }

  void add_samples(NodeId leaf, uint64_t count) { nodes_[leaf].self += count; }

  // By id. A parent comes before its children.
  std::span<const Node> nodes() const { return nodes_; }

  // By id, the samples that pass through each node.
  std::vector<uint64_t> totals() const {
    std::vector<uint64_t> totals(nodes_.size());
    for (size_t id = nodes_.size(); id-- > 0;) {
      totals[id] += nodes_[id].self;
      if (id != kRoot) totals[nodes_[id].parent] += totals[id];
    }
    return totals;
  }

  // Leaf first.
  void frames_of(NodeId leaf, std::vector<uint32_t>& frames) const {
    frames.clear();
    for (NodeId id = leaf; id != kRoot; id = nodes_[id].parent) frames.push_back(nodes_[id].frame);
  }

 private:
  std::vector<Node> nodes_{1};
  consumer::KeyMap<NodeId> children_;
  std::vector<std::pair<uint32_t, NodeId>> last_path_;
};

}  // namespace nfr::analysis
