#pragma once

// A tree of calls is kept small by folding its rarest stacks. Such a stack keeps its leaf, so that self stays
// exact, and its outer part as far as that is common. One frame, `[rare calls]`, stands for all between.

#include "analysis/call_tree.hpp"
#include "analysis/function_table.hpp"

namespace nfr::analysis {

// A page stays small and quick up to this many calls.
inline constexpr size_t kMaxCommonCalls = 500'000;

FunctionId intern_rare_calls(FunctionTable& functions);
bool is_rare_calls(const Function& function);

struct Folding {
  Folding(const CallTree& from, FunctionId rare_calls);

  CallTree calls;
  // By the nodes of `from`: where the samples that ended there now end, and whether the node is still there
  // with all its callees' samples.
  std::vector<CallTree::NodeId> places;
  std::vector<bool> is_common;
};

// Places a stack, leaf first, as folding would if the first `common` nodes of `calls` were the common ones.
CallTree::NodeId place_folded(CallTree& calls, size_t common, std::span<const FunctionId> frames,
                              FunctionTable& functions);

}  // namespace nfr::analysis
