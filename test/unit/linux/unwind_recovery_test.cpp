// The test's own stacks, through support/specimen/live/frames.c, walked with and without all registers.

#include <gmock/gmock.h>
#include <pthread.h>
#include <ucontext.h>

#include <thread>

#include "runtime/cpu/top_frame.hpp"
#include "runtime/process/process.hpp"
#include "support/modules.hpp"
#include "support/port.hpp"
#include "unwind/walker.hpp"

using LiveFrames = void(int shape, void (*stop)());
extern "C" LiveFrames plain_frames, optimized_frames, probed_frames, bare_frames;

namespace nfr::test {
namespace {

enum Shape {
  kLarge,
  kDynamic,
  kRealigned,
  kTailCalled,
  kRecursive,
  kLargeByPointer,
  kDynamicByPointer,
  kShapes
};

struct Capture {
  Frame top;
  std::vector<uint8_t> stack;
  Address stack_end;
} captured;

// The copy crosses other functions' frames, which a sanitizer would take for an overflow.
[[gnu::no_sanitize_address]] void capture() {
  ucontext_t context;
  getcontext(&context);
  if (!pd_get_top_frame_for_profiling({&context}, captured.top)) return;
  const Address start = captured.top.registers[kCpuAbi.stack_pointer];
  captured.stack.resize(captured.stack_end - start);
  uint8_t* copy = captured.stack.data();
  for (Address at = start; at < captured.stack_end; at++) *copy++ = *reinterpret_cast<volatile uint8_t*>(at);
}

// Threads reuse stacks. What a shape finds there must be its own remains.
[[gnu::noinline]] void scrub_stack() {
  volatile uint8_t bytes[128 << 10];
  for (volatile uint8_t& byte : bytes) byte = 0;
}

class Recovery : public testing::Test {
 protected:
  struct Stack {
    std::vector<Address> frames;
    bool reached_root;
  };

  void SetUp() override {
    const auto mappings = os::code_mappings(own_process_id());
    ASSERT_TRUE(mappings);
    for (const os::CodeMapping& mapping : *mappings) {
      const auto module = open_module(mapping.path);
      if (const auto bias = module->elf().bias_of_mapping(mapping.start, mapping.file_offset))
        map_.add({module, *bias});
    }
    if (kCpuAbi.register_count == 0) GTEST_SKIP() << "the port has no registers to unwind with";
  }

  static void run(LiveFrames* frames, int shape) {
    std::thread([&] {
      pthread_attr_t attributes;
      void* lowest = nullptr;
      size_t size = 0;
      pthread_getattr_np(pthread_self(), &attributes);
      pthread_attr_getstack(&attributes, &lowest, &size);
      pthread_attr_destroy(&attributes);
      captured.stack_end = reinterpret_cast<Address>(lowest) + size;
      scrub_stack();
      frames(shape, capture);
    }).join();
  }

  Stack walk(bool only_pc_and_sp, size_t most_frames = 100) {
    const Address stack_pointer = captured.top.registers[kCpuAbi.stack_pointer];
    StackSample sample{captured.top, stack_pointer, captured.stack, only_pc_and_sp};
    if (only_pc_and_sp) std::ranges::fill(sample.top.registers, stack_pointer + 64);
    sample.top.registers[kCpuAbi.stack_pointer] = stack_pointer;
    Stack stack{{}, false};
    const Walk& walk = walker_.walk(sample, map_, most_frames);
    for (const WalkedFrame& frame : walk.frames) stack.frames.push_back(frame.pc);
    stack.reached_root = walk.reached_root;
    return stack;
  }

  // Moves the sample to the specimen's innermost frame, as if that had made a system call itself, since
  // capture() may save the frame pointer for it.
  void leave_capture() {
    const Address stack_pointer = captured.top.registers[kCpuAbi.stack_pointer];
    const StackSample sample{captured.top, stack_pointer, captured.stack};
    LibunwindCursor cursor;
    ASSERT_TRUE(cursor.start(captured.top, sample, map_));
    ASSERT_EQ(cursor.step(), LibunwindCursor::Step::kMoved);
    Frame caller{cursor.pc() - 1, {}};
    for (const unsigned number : {kCpuAbi.stack_pointer, kCpuAbi.frame_pointer})
      caller.registers[number] = cursor.value_of(number);
    const auto left = static_cast<ptrdiff_t>(caller.registers[kCpuAbi.stack_pointer] - stack_pointer);
    captured.stack.erase(captured.stack.begin(), captured.stack.begin() + left);
    captured.top = caller;
  }

  void expect_same_stack(LiveFrames* frames, int shape) {
    SCOPED_TRACE("shape " + std::to_string(shape));
    run(frames, shape);
    leave_capture();
    const Stack truth = walk(false);
    ASSERT_TRUE(truth.reached_root);
    const Stack recovered = walk(true);
    EXPECT_EQ(recovered.frames, truth.frames);
    EXPECT_TRUE(recovered.reached_root);
  }

  ModuleMap map_;
  Walker walker_;
};

TEST_F(Recovery, UnoptimizedFrames) {
  for (int shape = 0; shape < kShapes; shape++) expect_same_stack(plain_frames, shape);
}

TEST_F(Recovery, OptimizedFrames) {
  for (int shape = 0; shape < kShapes; shape++) expect_same_stack(optimized_frames, shape);
}

TEST_F(Recovery, FramesThatAreProbedPageByPage) {
  for (int shape = 0; shape < kShapes; shape++) expect_same_stack(probed_frames, shape);
}

TEST_F(Recovery, FramesWithoutUnwindData) {
  for (const int shape : {kLarge, kDynamic, kTailCalled, kRecursive}) expect_same_stack(bare_frames, shape);
}

TEST_F(Recovery, TheDepthCutsTheTrueStack) {
  run(plain_frames, kRecursive);
  leave_capture();
  const Stack recovered = walk(true, 4);
  EXPECT_EQ(recovered.frames, walk(false, 4).frames);
  EXPECT_FALSE(recovered.reached_root);
}

TEST_F(Recovery, NothingIsBelievedWithoutTheRoot) {
  run(plain_frames, kDynamic);
  leave_capture();
  // The dynamic frame and its return address remain.
  captured.stack.resize(captured.top.registers[kCpuAbi.frame_pointer] + kCpuAbi.caller_stack_pointer -
                        captured.top.registers[kCpuAbi.stack_pointer]);
  const Stack recovered = walk(true);
  EXPECT_THAT(recovered.frames, testing::ElementsAre(captured.top.pc));
  EXPECT_FALSE(recovered.reached_root);
}

}  // namespace
}  // namespace nfr::test
