#include <fmt/format.h>
#include <gtest/gtest.h>

#include "support/pe_image.hpp"
#include "support/port.hpp"
#include "symbols/module_names.hpp"
#include "unwind/pe_rule.hpp"
#include "unwind/step.hpp"

namespace nfr::test {
namespace {

class PeTest : public testing::Test, public PeSpecimen {
 protected:
  void SetUp() override {
    if (!kReadsPeFiles) GTEST_SKIP() << "this build has another word size or byte order";
    ASSERT_NE(module_->pe(), nullptr);
  }

  std::string name_at(Address address) const {
    return ModuleNames::read(*module_)->describe(address)[0].function.qualified;
  }

  // Where the caller's stack pointer is, and from there its frame pointer if that was saved.
  std::string rule_at(Address address, bool is_top = true) const {
    const Rule rule = compile_pe_rule(*module_->pe(), address, is_top);
    if (rule.kind == Rule::Kind::kNone) return "none";
    if (rule.kind == Rule::Kind::kOtherStack) return "end";
    EXPECT_EQ(rule.return_address_offset, -8);
    return fmt::format("{}+{}{}", rule.kind == Rule::Kind::kFromFramePointer ? "rbp" : "rsp", rule.frame_size,
                       rule.frame_pointer_offset != 0 ? fmt::format(" {}", rule.frame_pointer_offset) : "");
  }

  std::shared_ptr<const Module> module_ = pe_module(bytes);
};

TEST_F(PeTest, NamesComeFromSymbolsAndThenFromExports) {
  EXPECT_EQ(name_at(leaf + 2), "leaf");
  EXPECT_EQ(name_at(plain.end - 1), "exactly8");
  EXPECT_EQ(name_at(framed.start + 5), "exported");
  EXPECT_EQ(name_at(part.start + 1), "a_name_in_the_table");
  EXPECT_EQ(name_at(probe + 8), "probe");
}

TEST_F(PeTest, ANameDoesNotReachBeyondItsFunction) {
  EXPECT_EQ(name_at(interrupted.start + 1), fmt::format("specimen.dll+{:#x}", interrupted.start));
  EXPECT_EQ(name_at(plain.end), fmt::format("specimen.dll+{:#x}", plain.end));
  EXPECT_EQ(name_at(hidden), fmt::format("specimen.dll+{:#x}", hidden));
}

TEST_F(PeTest, EachInstructionOfPrologueAndEpilogueHasItsRule) {
  const std::pair<Address, const char*> expected[] = {
      {0, "rsp+8"},       {1, "rsp+16 -16"},  {3, "rsp+24 -16"},  {7, "rsp+64 -16"},
      {10, "rsp+64 -16"}, {14, "rsp+24 -16"}, {16, "rsp+16 -16"}, {17, "rsp+8"}};
  for (const auto& [offset, rule] : expected) EXPECT_EQ(rule_at(plain.start + offset), rule) << offset;
}

TEST_F(PeTest, AFramePointerCountsOnceItIsSet) {
  EXPECT_EQ(rule_at(framed.start + 8), "rsp+272 -16");
  EXPECT_EQ(rule_at(framed.start + 13), "rbp+240 -16");
}

TEST_F(PeTest, OnlyAJumpToAnotherFunctionEndsAnEpilogue) {
  EXPECT_EQ(rule_at(framed.start + 14), "rbp+240 -16");
  EXPECT_EQ(rule_at(framed.start + 16), "rsp+16 -16");
  EXPECT_EQ(rule_at(whole.start + 4), "rsp+64");
  EXPECT_EQ(rule_at(whole.start + 6), "rsp+8");
  EXPECT_EQ(rule_at(part.start + 6), "rsp+64 -32");
}

TEST_F(PeTest, APartAddsToItsParentsFrame) {
  EXPECT_EQ(rule_at(part.start), "rsp+64");
  EXPECT_EQ(rule_at(part.start + 5), "rsp+64 -32");
}

TEST_F(PeTest, TheFramePointerMayBeSavedInTheCallersFrame) {
  SKIP_ON_STUBS("has no registers to unwind with");
  constexpr Address kBottom = 0x7000;
  constexpr size_t kSlotOfSave = 6;
  bytes[part.unwind_info + kSlotOfSave] = 8;
  module_ = pe_module(bytes);
  const Address words[] = {0, 0, 0, 0, 0, 0, 0, 0x1234, 0x5678};
  const StackSample sample{{}, kBottom, {reinterpret_cast<const uint8_t*>(words), sizeof words}};
  const Rule rule = compile_pe_rule(*module_->pe(), part.start + 5, false);
  ASSERT_EQ(rule.kind, Rule::Kind::kDetailed);
  const std::optional<WalkPosition> caller = step_by_details(rule, {0, kBottom, 0}, sample, nullptr);
  ASSERT_TRUE(caller);
  EXPECT_EQ(caller->pc, 0x1234U);
  EXPECT_EQ(caller->frame_pointer, 0x5678U);
}

TEST_F(PeTest, ACallerIsNeitherInAnEpilogueNorALeaf) {
  EXPECT_EQ(rule_at(plain.start + 16, false), "rsp+64 -16");
  EXPECT_EQ(rule_at(leaf + 1, false), "none");
}

TEST_F(PeTest, CodeWithoutAnEntryIsALeafOrTheStackProbe) {
  EXPECT_EQ(rule_at(leaf), "rsp+8");
  EXPECT_EQ(rule_at(probe), "rsp+8");
  EXPECT_EQ(rule_at(probe + 1), "rsp+16");
  EXPECT_EQ(rule_at(probe + 2), "rsp+24");
  EXPECT_EQ(rule_at(probe + 9), "rsp+16");
  EXPECT_EQ(rule_at(PeImage::kData), "none");
}

TEST_F(PeTest, AnInterruptsFrameEndsTheWalk) { EXPECT_EQ(rule_at(interrupted.start), "end"); }

TEST_F(PeTest, AChainThatLoopsHasNoRule) {
  std::memcpy(&bytes[part.unwind_info + 8], &part, sizeof part);
  module_ = pe_module(bytes);
  EXPECT_EQ(rule_at(part.start), "none");
}

TEST_F(PeTest, ARelocatedImageIsTheFilesButARelinkedOneIsNot) {
  constexpr size_t kTime = 0x48;
  constexpr size_t kImageBase = 0x70;
  bytes[kImageBase + 2]++;
  EXPECT_TRUE(module_->pe()->has_head(bytes));
  bytes[kTime]++;
  EXPECT_FALSE(module_->pe()->has_head(bytes));
}

}  // namespace
}  // namespace nfr::test
