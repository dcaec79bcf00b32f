#pragma once

#include <algorithm>

#include "jfr/recorder/per_chunk.hpp"
#include "symbols/module.hpp"

namespace nfr::jfr {

enum class FrameKind : uint8_t {
  // In a module.
  kNative,
  kKernel,
  // Generated code that has a name.
  kGenerated,
  // Outside every module, and without a name.
  kUnknown,
  // Stands for time whose stack cannot be seen.
  kPlaceholder
};

// A frame before it has a name.
struct StackFrame {
  FrameKind kind = FrameKind::kUnknown;
  // Of a native frame.
  ModuleId module = 0;
  // In the module's file, in the kernel's memory, or for the other kinds in Stack::labels.
  Address offset = 0;

  bool operator==(const StackFrame&) const = default;
};

// A stack in the pools of one chunk.
struct StackKeys {
  // Null if the recorder had no memory for it.
  PoolKey stack = PoolKey::kNull;
  bool is_truncated = false;
  // The function that holds the first frame's code, and the innermost one that is inlined there, if any.
  PoolKey leaf_function = PoolKey::kNull;
  PoolKey leaf_inlined = PoolKey::kNull;
};

// A stack as data. It has all that naming needs, so it outlives its process and any chunk.
struct Stack {
  // Leaf first. There is one at least.
  std::vector<StackFrame> frames;
  // Each ends in a zero.
  std::string labels;
  bool reaches_root = false;
  // Those of the native frames.
  std::vector<std::shared_ptr<const Module>> modules;
  // StackWriter keeps them.
  mutable PerChunk<StackKeys> keys;

  const std::shared_ptr<const Module>& module_of(const StackFrame& frame) const {
    return *std::ranges::find(modules, frame.module, &Module::id);
  }
  std::string_view label_of(const StackFrame& frame) const { return &labels[frame.offset]; }
};

// Equal for equal stacks. A stack lives for as long as someone has its id.
using StackId = std::shared_ptr<const Stack>;

}  // namespace nfr::jfr
