#pragma once

#include <span>
#include <vector>

#include "jfr/consumer/key_map.hpp"

namespace nfr::report {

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
    const auto [found, is_new] =
        children_.try_emplace(uint64_t{parent} << 32 | frame, static_cast<NodeId>(nodes_.size()));
    if (is_new) {
      nodes_.push_back({frame, parent, kRoot, nodes_[parent].first_child});
      nodes_[parent].first_child = found->second;
    }
    return found->second;
  }

  // The frames are leaf first.
  NodeId place(std::span<const uint32_t> frames) {
    NodeId node = kRoot;
    for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) node = child(node, *frame);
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
};

}  // namespace nfr::report
