#pragma once

#include <unordered_map>

#include "jfr/stacks/stack.hpp"

namespace nfr::jfr {

// Gives equal stacks one id. It holds those that are in use and some recent ones, so its memory does not grow
// with the recording.
class StackTable {
 public:
  // A stack is built from its leaf on, and then interned.
  void begin();
  void add_native(const std::shared_ptr<const Module>& module, Address offset);
  void add_interpreted(const std::shared_ptr<const InterpretedCode>& code, uint64_t line);
  void add_kernel(Address address) { frames_.push_back({FrameKind::kKernel, 0, address}); }
  void add_awaited(const std::shared_ptr<JitMap>& names, Address address, Nanos time);
  void add_label(FrameKind kind, std::string_view label);
  // The modules and the code must have lived until now.
  StackId intern(bool reaches_root);
  // The same stack, with a placeholder below its leaf.
  StackId with_leaf(const Stack& stack, std::string_view label);

  void forget_unused();
  size_t size() const { return stacks_.size(); }

 private:
  std::vector<StackFrame> frames_;
  std::string labels_;
  std::vector<const std::shared_ptr<const Module>*> modules_;
  std::vector<const std::shared_ptr<const InterpretedCode>*> codes_;
  std::shared_ptr<JitMap> awaited_;
  Nanos awaited_time_ = 0;

  // By a hash of the content.
  std::unordered_multimap<size_t, StackId> stacks_;
  size_t frames_held_ = 0;
  size_t frames_to_forget_at_ = 0;
};

}  // namespace nfr::jfr
