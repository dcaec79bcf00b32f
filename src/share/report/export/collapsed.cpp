#include "report/export/collapsed.hpp"

#include <algorithm>

#include "report/export/exporter.hpp"
#include "utilities/text.hpp"

namespace nfr::report {
namespace {

using NodeId = analysis::CallTree::NodeId;

// Walks the tree in the order of the output, so that only one line is in memory at a time.
class CollapsedWriter {
 public:
  // Frames carry no module, so functions of one name merge, and their subtrees with them.
  CollapsedWriter(const analysis::FunctionTable& functions, const analysis::CallTree& calls) {
    std::vector<analysis::FunctionId> label_of_function;
    for (analysis::FunctionId id = 0; id < functions.size(); id++) {
      std::string label = printable(functions[id].name);
      std::replace(label.begin(), label.end(), ';', ':');
      label_of_function.push_back(labels_.intern({std::move(label), ""}));
    }
    const std::span<const analysis::CallTree::Node> nodes = calls.nodes();
    std::vector<NodeId> merged(nodes.size(), analysis::CallTree::kRoot);
    for (size_t id = 1; id < nodes.size(); id++) {
      merged[id] = tree_.child(merged[nodes[id].parent], label_of_function[nodes[id].frame]);
      tree_.add_samples(merged[id], nodes[id].self);
    }
  }

  void write(const TextSink& sink) {
    push_children(analysis::CallTree::kRoot, 0);
    std::string line;
    while (!pending_.empty()) {
      const Step step = pending_.back();
      pending_.pop_back();
      line.resize(step.prefix_size);
      append_text(line, step);
      if (!step.ends_line) {
        push_children(step.node, line.size());
      } else if (!sink(line += '\n')) {
        return;
      }
    }
  }

 private:
  // A node stands for its own line, `label COUNT`, and for the lines that go on after `label;`. A sibling's
  // lines can sort between the two.
  struct Step {
    NodeId node;
    bool ends_line;
    size_t prefix_size;
  };

  const std::string& label_of(const Step& step) const { return labels_[tree_.nodes()[step.node].frame].name; }

  void append_text(std::string& out, const Step& step, size_t label_limit = SIZE_MAX) const {
    const analysis::CallTree::Node& node = tree_.nodes()[step.node];
    out.append(label_of(step), 0, label_limit);
    out += step.ends_line ? ' ' : ';';
    if (step.ends_line) out += std::to_string(node.self);
  }

  void push_children(NodeId parent, size_t prefix_size) {
    const std::span<const analysis::CallTree::Node> nodes = tree_.nodes();
    const auto first = static_cast<std::ptrdiff_t>(pending_.size());
    for (NodeId id = nodes[parent].first_child; id != analysis::CallTree::kRoot;
         id = nodes[id].next_sibling) {
      if (nodes[id].self > 0) pending_.push_back({id, true, prefix_size});
      if (nodes[id].first_child != analysis::CallTree::kRoot) pending_.push_back({id, false, prefix_size});
    }
    std::sort(pending_.begin() + first, pending_.end(),
              [this](const Step& left, const Step& right) { return comes_after(left, right); });
  }

  bool comes_after(const Step& left, const Step& right) {
    // The shorter label and its count decide, so a huge label need not be copied.
    constexpr size_t kMaxEnding = 22;
    const size_t limit = std::min(label_of(left).size(), label_of(right).size()) + kMaxEnding;
    left_text_.clear();
    right_text_.clear();
    append_text(left_text_, left, limit);
    append_text(right_text_, right, limit);
    return left_text_ > right_text_;
  }

  analysis::FunctionTable labels_;
  analysis::CallTree tree_;
  // The next step is at the back.
  std::vector<Step> pending_;
  std::string left_text_;
  std::string right_text_;
};

class CollapsedExporter final : public Exporter {
 public:
  explicit CollapsedExporter(analysis::ProfileRequest request)
      : calls_(std::move(request), analysis::CallProfile::Size::kExact) {}

  Result<consumer::Merge> read(const consumer::Chunk& chunk) override { return calls_.read(chunk); }
  const analysis::Profile& profile() const override { return calls_.profile; }
  void write(const TextSink& sink) override {
    calls_.finish();
    write_collapsed(calls_.profile.functions, calls_.calls, sink);
  }

 private:
  analysis::CallProfile calls_;
};

}  // namespace

std::unique_ptr<Exporter> make_collapsed_exporter(const analysis::ProfileRequest& request) {
  return std::make_unique<CollapsedExporter>(request);
}

void write_collapsed(const analysis::FunctionTable& functions, const analysis::CallTree& calls,
                     const TextSink& sink) {
  CollapsedWriter(functions, calls).write(sink);
}

}  // namespace nfr::report
