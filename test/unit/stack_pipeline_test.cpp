// From a capture to the frames in the file, over the functions of support/specimen/x86_64/frames.c.

#include <future>

#include "analysis/well_known.hpp"
#include "support/modules.hpp"
#include "support/pipeline_fixture.hpp"

namespace nfr::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// The search for a debug file stands still until it is let go, as on a network file system that hangs.
class HangingFiles final : public os::ProcessFiles {
 public:
  bool offer(const std::string&, const Accept&) const override {
    is_let_go_.wait();
    return false;
  }
  void let_go() { let_go_.set_value(); }

 private:
  std::promise<void> let_go_;
  std::shared_future<void> is_let_go_ = let_go_.get_future();
};

class Stacks : public PipelineFixture {
 protected:
  static constexpr Address kBias = 0x1000'0000;
  static constexpr Address kStack = 0x7000'0000;

  void SetUp() override {
    if (!std::string_view(NFR_TARGET).ends_with("-x86_64")) GTEST_SKIP() << "the frames are those of x86_64";
    root().address_space.load({module_, kBias}, false);
  }

  Address at(std::string_view label) const { return kBias + find_symbol(*module_, label).start; }

  // In by_stack, called from `caller`. The rest of the stack is missing.
  jfr::StackId resolve(Address caller, jfr::ModuleReports reports = jfr::ModuleReports::kMappings) {
    StackSample sample{{at("by_stack")}, kStack, {reinterpret_cast<const uint8_t*>(&caller), sizeof caller}};
    sample.top.registers[kCpuAbi.stack_pointer] = kStack;
    return pipeline_.resolver.resolve({root(), kRoot, clock_.now(), sample, reports});
  }

  void sample(const jfr::StackId& stack) {
    pipeline_.samples.write(root(), kRoot, clock_.now(), kInterval, stack);
  }

  // As "thread: leaf caller".
  std::vector<std::string> samples() {
    return written("jdk.ExecutionSample", [](const consumer::Datum& event) {
      std::string line = analysis::thread_name(event["sampledThread"]) + ':';
      consumer::Datum::Cursor frames = event["stackTrace"]["frames"].parts();
      for (consumer::Datum frame; frames.next(frame);) line += ' ' + frame["method"]["name"].text();
      return line;
    });
  }

  // The specimen without its DWARF, so that a debug file is searched for.
  void load_with_hanging_files() {
    std::string bytes(as_text(module_->file().bytes()));
    bytes[bytes.rfind(".debug_info")] = '_';
    root().address_space.load(
        {std::make_shared<Module>(999'999, "/a.so", copy_as_file(as_bytes(bytes)), files_), kBias}, false);
  }

  std::shared_ptr<const Module> module_ = open_module(NFR_SPECIMEN);
  std::shared_ptr<HangingFiles> files_ = std::make_shared<HangingFiles>();
};

TEST_F(Stacks, FramesAreOffsetsInTheirModule) {
  const jfr::StackId stack = resolve(at("by_frame_return"));
  EXPECT_THAT(stack->frames,
              ElementsAre(jfr::StackFrame{jfr::FrameKind::kNative, module_->id(), at("by_stack") - kBias},
                          jfr::StackFrame{jfr::FrameKind::kNative, module_->id(),
                                          at("by_frame_return") - kBias - 1}));
  EXPECT_FALSE(stack->reaches_root);
}

TEST_F(Stacks, EqualStacksHaveOneIdAndUnusedOnesAreForgotten) {
  const jfr::StackId kept = resolve(at("by_frame_return"));
  EXPECT_NE(resolve(at("by_stack_return")), kept);
  for (int label = 0; label < 100'000; label++) pipeline_.resolver.placeholder(std::to_string(label));
  EXPECT_LT(pipeline_.stack_table.size(), 10'000U);
  EXPECT_EQ(resolve(at("by_frame_return")), kept);
}

TEST_F(Stacks, AnUnsettledLoaderLeavesOnlyThePermanentModules) {
  EXPECT_EQ(resolve(0, jfr::ModuleReports::kUnsettled)->frames.front().kind, jfr::FrameKind::kUnknown);
  root().address_space.load({module_, kBias}, true);
  EXPECT_EQ(resolve(0, jfr::ModuleReports::kUnsettled)->frames.front().kind, jfr::FrameKind::kNative);
}

TEST_F(Stacks, AProcessThatIsGoneIsUnwoundByItsReports) {
  EXPECT_EQ(resolve(at("by_frame_return"), jfr::ModuleReports::kNone), resolve(at("by_frame_return")));
}

TEST_F(Stacks, OnlyBetweenProgramsAreTheKernelsFramesAWholeStack) {
  const Address kernel[] = {0x100, 0x200};
  jfr::Capture capture{.process = root(), .kernel_frames = kernel};
  EXPECT_FALSE(pipeline_.resolver.resolve(capture)->reaches_root);
  capture.is_between_programs = true;
  const jfr::StackId stack = pipeline_.resolver.resolve(capture);
  EXPECT_TRUE(stack->reaches_root);
  EXPECT_THAT(stack->frames, ElementsAre(jfr::StackFrame{jfr::FrameKind::kKernel, 0, 0x100},
                                         jfr::StackFrame{jfr::FrameKind::kKernel, 0, 0x1ff}));
}

TEST_F(Stacks, AnIdOutlivesItsModulesMappingAndItsChunk) {
  const jfr::StackId stack = resolve(at("by_frame_return"));
  root().address_space.unload(kBias);
  for (int chunks = 0; chunks < 3; chunks++) {
    next_chunk();
    sample(stack);
    ASSERT_TRUE(pipeline_.stacks.catch_up(kForever));
  }
  EXPECT_THAT(samples(), testing::AllOf(testing::SizeIs(3), testing::Each("root: by_stack by_frame")));
}

TEST_F(Stacks, TheDepthCutsAStackAndMarksIt) {
  pipeline_.stacks.set_depth(1);
  sample(pipeline_.resolver.placeholder("[label]", {module_, at("by_stack") - kBias}));
  ASSERT_TRUE(pipeline_.stacks.catch_up(kForever));
  EXPECT_THAT(samples(), ElementsAre("root: [label]"));
  EXPECT_EQ(pipeline_.samples.totals().truncated, 1U);
}

TEST_F(Stacks, ADebugFileThatHangsHoldsUpOnlyTheEventsThatNeedIt) {
  load_with_hanging_files();
  sample(resolve(at("by_frame_return")));
  pipeline_.stacks.poll();
  EXPECT_FALSE(pipeline_.stacks.catch_up(0));

  jfr::ProcessTable::rename_thread(root(), kRoot, "renamed");
  sample(resolve(at("by_stack_return")));
  sample(pipeline_.resolver.placeholder("[other]"));
  pipeline_.stacks.poll();
  next_chunk();
  EXPECT_THAT(samples(), ElementsAre("renamed: [other]"));
  EXPECT_EQ(pipeline_.samples.totals().samples, 3U);

  files_->let_go();
  ASSERT_TRUE(pipeline_.stacks.catch_up(kForever));
  EXPECT_THAT(samples(),
              ElementsAre("renamed: [other]", "root: by_stack by_frame", "renamed: by_stack by_stack"));
}

TEST_F(Stacks, HeldSamplesThatAreGivenUpCountAsLost) {
  sample(resolve(at("by_frame_return")));
  pipeline_.stacks.abandon();
  pipeline_.samples.write_dropped(clock_.now());
  EXPECT_THAT(samples(), IsEmpty());
  EXPECT_EQ(pipeline_.samples.totals().samples, 0U);
  EXPECT_EQ(pipeline_.losses.total().samples, 1U);
}

}  // namespace
}  // namespace nfr::test
