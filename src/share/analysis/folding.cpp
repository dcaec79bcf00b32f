#include "analysis/folding.hpp"

#include <algorithm>

namespace nfr::analysis {
namespace {

constexpr std::string_view kRareCalls = "[rare calls]";

uint64_t least_common_total(std::vector<uint64_t> totals) {
  if (totals.size() <= kMaxCommonCalls) return 0;
  std::nth_element(totals.begin(), totals.begin() + kMaxCommonCalls, totals.end(), std::greater<>());
  return totals[kMaxCommonCalls] + 1;
}

}  // namespace

FunctionId intern_rare_calls(FunctionTable& functions) {
  return functions.intern({std::string(kRareCalls), "", Function::Kind::kMissing});
}

bool is_rare_calls(const Function& function) {
  return function.kind == Function::Kind::kMissing && function.name == kRareCalls;
}

Folding::Folding(const CallTree& from, FunctionId rare_calls)
    : places(from.nodes().size()), is_common(from.nodes().size(), true) {
  const std::vector<uint64_t> totals = from.totals();
  const uint64_t least = least_common_total(totals);
  std::vector<CallTree::NodeId> nearest_common(totals.size());
  for (size_t id = 1; id < totals.size(); id++) {
    const CallTree::Node& node = from.nodes()[id];
    is_common[id] = totals[id] >= least;
    CallTree::NodeId parent = nearest_common[node.parent];
    nearest_common[id] = is_common[id] ? calls.child(parent, node.frame) : parent;
    if (!is_common[id] && node.self == 0) continue;
    if (!is_common[node.parent]) parent = calls.child(parent, rare_calls);
    places[id] = calls.child(parent, node.frame);
    calls.add_samples(places[id], node.self);
  }
}

CallTree::NodeId place_folded(CallTree& calls, size_t common, std::span<const FunctionId> frames,
                              FunctionTable& functions) {
  CallTree::NodeId node = CallTree::kRoot;
  for (size_t at = frames.size() - 1; at > 0; at--) {
    const CallTree::NodeId callee = calls.find_child(node, frames[at]);
    if (callee == CallTree::kRoot || callee >= common)
      return calls.child(calls.child(node, intern_rare_calls(functions)), frames[0]);
    node = callee;
  }
  return calls.child(node, frames[0]);
}

}  // namespace nfr::analysis
