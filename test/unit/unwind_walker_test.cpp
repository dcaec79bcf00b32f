// Stacks laid out by hand over the functions of support/specimen/x86_64/frames.c.

#include <gmock/gmock.h>

#include "support/modules.hpp"
#include "support/port.hpp"
#include "unwind/walker.hpp"

namespace nfr::test {
namespace {

using testing::ElementsAre;

class Walking : public testing::Test {
 protected:
  static constexpr Address kBias = 0x1000'0000;
  static constexpr Address kStack = 0x7000'0000;
  static constexpr unsigned kRbx = 3;

  void SetUp() override {
    if (!std::string_view(NFR_TARGET).ends_with("-x86_64")) GTEST_SKIP() << "the frames are those of x86_64";
    map_.add({module_, kBias});
    top_.registers[kCpuAbi.stack_pointer] = kStack;
  }

  Address at(std::string_view label) const { return kBias + find_symbol(*module_, label).start; }
  // A return address into `function`, and the frame that the walker makes of it.
  Address back_to(const std::string& function) const { return at(function + "_return"); }
  Address in(const std::string& function) const { return back_to(function) - 1; }
  static Address slot(size_t index) { return kStack + index * sizeof(Address); }

  Rule rule_at(std::string_view label) const {
    const std::optional<FrameEntry> entry = module_->frame_table().find(at(label) - kBias);
    return entry ? compile_rule(*entry, at(label) - kBias) : Rule{};
  }

  std::vector<Address> walk(Address pc, const std::vector<Address>& words, size_t most_frames = 100) {
    top_.pc = pc;
    const ByteSpan stack(reinterpret_cast<const uint8_t*>(words.data()), words.size() * sizeof(Address));
    walk_ = walker_.walk({top_, kStack, stack}, map_, most_frames);
    std::vector<Address> frames(walk_.frames.size());
    std::ranges::transform(walk_.frames, frames.begin(), &WalkedFrame::pc);
    return frames;
  }

  std::shared_ptr<const Module> module_ = open_module(NFR_SPECIMEN);
  ModuleMap map_;
  Frame top_{};
  Walker walker_;
  Walk walk_;
};

TEST_F(Walking, RulesFollowTheInstructions) {
  EXPECT_EQ(rule_at("by_stack").frame_size, 8);
  EXPECT_EQ(rule_at("by_stack_body").frame_size, 32);
  EXPECT_EQ(rule_at("by_stack_exit").frame_size, 8);
  EXPECT_EQ(rule_at("by_stack_late").frame_size, 32);
  EXPECT_EQ(rule_at("by_stack_body").return_address_offset, -8);
  EXPECT_EQ(rule_at("by_frame_return").frame_pointer_offset, -16);
  EXPECT_EQ(rule_at("by_stack").kind, Rule::Kind::kFromStackPointer);
  EXPECT_EQ(rule_at("by_frame_return").kind, Rule::Kind::kFromFramePointer);
  EXPECT_EQ(rule_at("root").kind, Rule::Kind::kRoot);
  EXPECT_EQ(rule_at("by_rbx").kind, Rule::Kind::kDetailed);
  EXPECT_EQ(rule_at("by_expression").kind, Rule::Kind::kComplex);
  EXPECT_EQ(rule_at("endless").kind, Rule::Kind::kNone);
}

TEST_F(Walking, SimpleRulesReachTheRoot) {
  top_.registers[kCpuAbi.frame_pointer] = slot(5);
  EXPECT_THAT(walk(at("by_stack_body"),
                   {1, 2, 3, back_to("by_frame"), 4, slot(7), back_to("by_frame"), 0, back_to("root")}),
              ElementsAre(at("by_stack_body"), in("by_frame"), in("by_frame"), in("root")));
  EXPECT_TRUE(walk_.reached_root);
  EXPECT_FALSE(walk_.guessed);
}

TEST_F(Walking, LibunwindTakesOtherRegistersAndExpressions) {
  top_.registers[kRbx] = slot(2);
  EXPECT_THAT(walk(at("by_stack"), {back_to("by_rbx"), 1, 2, back_to("by_expression"), 3, back_to("root")}),
              ElementsAre(at("by_stack"), in("by_rbx"), in("by_expression"), in("root")));
  EXPECT_TRUE(walk_.reached_root);
  EXPECT_FALSE(walk_.guessed);
}

TEST_F(Walking, LibunwindIsStoppedInAnEndlessExpression) {
  top_.pc = at("endless");
  const StackSample sample{top_, kStack, {}};
  LibunwindCursor cursor;
  ASSERT_TRUE(cursor.start(top_, sample, map_));
  EXPECT_EQ(cursor.step(), LibunwindCursor::Step::kFailed);
}

TEST_F(Walking, AnInterruptedFunctionKeepsItsExactAddress) {
  EXPECT_THAT(walk(at("by_stack"), {back_to("from_signal"), at("by_frame"), back_to("root")}),
              ElementsAre(at("by_stack"), back_to("from_signal"), at("by_frame"), in("root")));
  EXPECT_TRUE(walk_.reached_root);
}

TEST_F(Walking, WithoutRulesTheFramePointerIsTried) {
  top_.registers[kCpuAbi.frame_pointer] = slot(1);
  constexpr Address kGeneratedCode = 0x5000'0000;
  EXPECT_THAT(walk(kGeneratedCode, {1, 0, back_to("root")}), ElementsAre(kGeneratedCode, in("root")));
  EXPECT_EQ(walk_.frames[0].module, nullptr);
  EXPECT_TRUE(walk_.reached_root);
  EXPECT_TRUE(walk_.guessed);
}

TEST_F(Walking, AScanSkipsWhatFollowsNoCallOrLeadsNowhere) {
  EXPECT_THAT(walk(at("bare_body"),
                   {at("not_a_return"), back_to("by_frame"), back_to("calls_bare"), back_to("root")}),
              ElementsAre(at("bare_body"), in("calls_bare"), in("root")));
  EXPECT_TRUE(walk_.reached_root);
  EXPECT_TRUE(walk_.guessed);
}

TEST_F(Walking, AnOldCallOfTheSameFunctionIsNoCaller) {
  EXPECT_THAT(walk(at("bare_body"), {back_to("calls_bare"), back_to("root"), 0}),
              ElementsAre(at("bare_body")));
  EXPECT_FALSE(walk_.reached_root);
}

TEST_F(Walking, ACallOfAnotherFunctionIsNoCaller) {
  EXPECT_THAT(walk(at("bare_body"), {1, 2, back_to("calls_red"), back_to("root")}),
              ElementsAre(at("bare_body")));
  constexpr Address kGeneratedCode = 0x5000'0000;
  top_.registers[kCpuAbi.frame_pointer] = slot(0);
  EXPECT_THAT(walk(kGeneratedCode, {0, back_to("calls_bare"), 1}), ElementsAre(kGeneratedCode));
}

TEST_F(Walking, AGuessThatReachesNoRootIsDropped) {
  constexpr Address kGeneratedCode = 0x5000'0000;
  EXPECT_THAT(walk(kGeneratedCode, {back_to("by_stack"), 1, 2, 3, 0}), ElementsAre(kGeneratedCode));
  EXPECT_FALSE(walk_.reached_root);
}

TEST_F(Walking, WithoutTheRedZoneOnlyASingleDirectCallIsBelieved) {
  EXPECT_THAT(walk(at("by_red_zone"), {1, back_to("calls_bare"), 2, back_to("calls_red"), back_to("root")}),
              ElementsAre(at("by_red_zone"), in("calls_red"), in("root")));
  EXPECT_TRUE(walk_.reached_root);
  EXPECT_THAT(walk(at("by_red_zone"),
                   {back_to("calls_red"), back_to("by_stack"), 1, 2, back_to("calls_red"), back_to("root")}),
              ElementsAre(at("by_red_zone")));
  EXPECT_FALSE(walk_.reached_root);
}

TEST_F(Walking, AStackIsTruncatedOnlyPastTheDepth) {
  const std::vector<Address> words = {back_to("calls_bare"), back_to("calls_bare"), back_to("root")};
  EXPECT_EQ(walk(at("by_stack"), words, 4).size(), 4U);
  EXPECT_TRUE(walk_.reached_root);
  EXPECT_EQ(walk(at("by_stack"), words, 3).size(), 3U);
  EXPECT_FALSE(walk_.reached_root);
}

TEST_F(Walking, ACopyThatEndsEarlyOrLoopsIsTruncated) {
  EXPECT_THAT(walk(at("by_stack"), {back_to("by_stack"), 1}), ElementsAre(at("by_stack"), in("by_stack")));
  EXPECT_FALSE(walk_.reached_root);
  top_.registers[kCpuAbi.frame_pointer] = slot(0);
  EXPECT_EQ(walk(back_to("by_frame"), {slot(0), back_to("by_frame")}).size(), 2U);
  EXPECT_FALSE(walk_.reached_root);
}

TEST_F(Walking, CachedRulesBelongToTheirModule) {
  walk(at("by_stack"), {back_to("root")});
  ASSERT_TRUE(walk_.reached_root);
  // Another module takes its place: the same file's head, so it has the extent but no unwind data.
  const ByteSpan head = module_->elf().bytes().first(1024);
  map_ = {};
  ASSERT_TRUE(map_.add({std::make_shared<Module>(0, "other", copy_as_file(head)), kBias}));
  walk(at("by_stack"), {back_to("root")});
  EXPECT_FALSE(walk_.reached_root);
}

}  // namespace
}  // namespace nfr::test
