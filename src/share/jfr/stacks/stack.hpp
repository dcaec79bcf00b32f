#pragma once

#include <algorithm>

#include "jfr/recorder/per_chunk.hpp"
#include "jfr/stacks/interpreted_code.hpp"
#include "symbols/jit_map.hpp"
#include "symbols/module.hpp"

namespace nfr::jfr {

enum class FrameKind : uint8_t {
  // In a module.
  kNative,
  kKernel,
  kInterpreted,
  // Generated code that has a name.
  kGenerated,
  // Generated code whose name the program may still hold in a buffer.
  kAwaited,
  // Outside every module, and without a name.
  kUnknown,
  // Stands for time whose stack cannot be seen.
  kPlaceholder
};

// A frame before it has a name.
struct StackFrame {
  FrameKind kind = FrameKind::kUnknown;
  // Of a native frame. For an interpreted one it is the id of its code, and the offset is its line.
  ModuleId module = 0;
  // In the module's file, in the memory of the kernel or of awaited code, or else in Stack::labels.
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
  // If the stack leaves it out.
  int32_t leaf_place = 0;
  // The first frame outside the kernel is in a module, and has no name.
  bool is_in_unnamed_code = false;
};

// Where the place of a stack's first frame goes.
enum class LeafPlace : uint8_t { kInStack, kInEvent };

// A stack as data. It has all that naming needs, so it outlives its process and any chunk.
struct Stack {
  // Leaf first. There is one at least.
  std::vector<StackFrame> frames;
  // Each ends in a zero.
  std::string labels;
  bool reaches_root = false;
  // Those of the native frames.
  std::vector<std::shared_ptr<const Module>> modules;
  // Those of the interpreted frames, in their order.
  std::vector<std::shared_ptr<const InterpretedCode>> codes;
  // If it has awaited frames: where their names will come, and when they were first seen.
  std::shared_ptr<JitMap> awaited;
  Nanos first_seen = 0;
  // By LeafPlace. StackWriter keeps them.
  mutable PerChunk<std::array<StackKeys, 2>> keys;

  const std::shared_ptr<const Module>& module_of(const StackFrame& frame) const {
    return *std::ranges::find(modules, frame.module, &Module::id);
  }
  std::string_view label_of(const StackFrame& frame) const { return &labels[frame.offset]; }
};

// Equal for equal stacks. A stack lives for as long as someone has its id.
using StackId = std::shared_ptr<const Stack>;

}  // namespace nfr::jfr
