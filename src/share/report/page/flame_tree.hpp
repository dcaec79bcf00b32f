#pragma once

#include <optional>

#include "analysis/call_profile.hpp"
#include "analysis/folding.hpp"
#include "report/json.hpp"
#include "report/page/colours.hpp"

namespace nfr::report {

// Numbers for a page, as varints in base64. profile.js reads them.
class NumberStream {
 public:
  void add(uint64_t number);
  std::string text() const;

 private:
  std::string bytes_;
};

// A tree of calls in the order of drawing: each box before its callees, and those by name.
class FlameTree {
 public:
  struct Box {
    analysis::FunctionId function = 0;
    // 0 for the root, which stands for all samples.
    uint32_t depth = 0;
    uint64_t self = 0;
    uint64_t total = 0;
    // In most of its samples.
    bool is_inlined = false;
    // Null unless its file is known.
    const analysis::CallProfile::Line* line = nullptr;
  };

  // `functions` gains a placeholder if calls are folded.
  FlameTree(analysis::FunctionTable& functions, const analysis::CallTree& calls);
  // With what the profile knows of inlining and of lines. It must outlive the tree.
  explicit FlameTree(analysis::CallProfile& profile);

  const analysis::FunctionTable& functions() const { return functions_; }
  const std::vector<Box>& boxes() const { return boxes_; }
  const Colours& colours() const { return *colours_; }
  // The box in which the samples of a node of `calls` end.
  uint32_t place_of(analysis::CallTree::NodeId node) const { return places_[node]; }
  // Such as "/src/parser.c:12 and other lines". Empty if it is not known.
  std::string describe_line(const Box& box) const;
  // A line that says how many samples have lost callers to folding, if any have.
  std::string describe_folding() const;

  // The functions, colours and boxes, as members of an object. With `with_self`, also the samples of each
  // box.
  void write(Json& json, bool with_self) const;

 private:
  std::vector<uint32_t> lay_out(const analysis::CallTree& calls);
  void write_lines(Json& json) const;

  const analysis::FunctionTable& functions_;
  const analysis::SourceTable* sources_ = nullptr;
  std::vector<Box> boxes_;
  std::vector<uint32_t> places_;
  std::optional<Colours> colours_;
  // By node. Empty unless calls were folded here.
  std::vector<bool> is_common_;
};

}  // namespace nfr::report
