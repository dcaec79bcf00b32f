#include "support/go_program.hpp"

#include <gmock/gmock.h>

#include "support/modules.hpp"
#include "unwind/walker.hpp"

namespace nfr::test::go {
namespace {

using testing::ElementsAre;

std::shared_ptr<const Module> module_of(Version version) {
  return std::make_shared<Module>(1, "program", copy_as_file(program(version)));
}

Address in(Function function) { return start_of(function) + kPrologueSize; }

TEST(GoProgram, IsToldFromOthers) {
  EXPECT_TRUE(is_go_program(module_of(Version::kV120)->elf()));
  EXPECT_FALSE(is_go_program(open_module(NFR_SPECIMEN)->elf()));
}

TEST(GoProgram, HasNamesAndLinesWithoutSymbols) {
  for (const Version version : {Version::kV118, Version::kV120, Version::kV126}) {
    const auto module = module_of(version);
    const auto place = [&](Address address) {
      const SourceFrame frame = ModuleNames::read(*module)->describe(address).back();
      return frame.function.qualified + ":" + std::to_string(frame.line);
    };
    EXPECT_EQ(place(kText - 1), "program+0xfff:0");
    EXPECT_EQ(place(kText), "main.leaf:10");
    EXPECT_EQ(place(in(kColdPath)), "main.coldPath:8");
    EXPECT_EQ(place(start_of(kGoexit) - 1), "main.coldPath:0");
    EXPECT_EQ(place(start_of(kFunctionCount) - 1), "runtime.asyncPreempt:0");
    EXPECT_EQ(place(start_of(kFunctionCount)), "program+0x10c0:0");
    const auto goexit = module->go_table().find(in(kGoexit));
    EXPECT_TRUE(goexit && goexit->is_top_frame && !goexit->switches_stacks);
  }
}

class GoWalking : public testing::Test {
 protected:
  void SetUp() override {
    if (kCpuAbi.pushed_by_call != sizeof(Address)) GTEST_SKIP() << "the stacks hold pushed return addresses";
    map_.add({module_of(Version::kV120), 0});
  }

  std::vector<Address> walk(Address pc, const std::vector<Address>& words) {
    constexpr Address kStack = 0x7000'0000;
    const ByteSpan stack(reinterpret_cast<const uint8_t*>(words.data()), words.size() * sizeof(Address));
    StackSample sample{{pc, {}}, kStack, stack, true};
    sample.top.registers[kCpuAbi.stack_pointer] = kStack;
    walk_ = walker_.walk(sample, map_, 100);
    std::vector<Address> frames(walk_.frames.size());
    std::ranges::transform(walk_.frames, frames.begin(), &WalkedFrame::pc);
    return frames;
  }

  ModuleMap map_;
  Walker walker_;
  Walk walk_;
};

TEST_F(GoWalking, AFramelessLeafKeepsItsCaller) {
  EXPECT_THAT(walk(in(kLeaf), {in(kColdPath) + 1, 0, 0, start_of(kGoexit) + 1}),
              ElementsAre(in(kLeaf), in(kColdPath), start_of(kGoexit)));
  EXPECT_TRUE(walk_.reached_root);
  EXPECT_FALSE(walk_.guessed);
}

TEST_F(GoWalking, APreemptedFunctionKeepsItsExactAddress) {
  EXPECT_THAT(walk(in(kAsyncPreempt), {0, 0, in(kColdPath), 0, 0, start_of(kGoexit) + 1}),
              ElementsAre(in(kAsyncPreempt), in(kColdPath), start_of(kGoexit)));
}

TEST_F(GoWalking, TheSchedulerIsWhole) {
  EXPECT_THAT(walk(in(kLeaf), {in(kMcall) + 1, 0, 0, in(kColdPath) + 1}), ElementsAre(in(kLeaf), in(kMcall)));
  EXPECT_TRUE(walk_.reached_root);
}

TEST_F(GoWalking, ASwitchOfStacksTruncates) {
  EXPECT_THAT(walk(in(kLeaf), {in(kSystemstack) + 1, 0, 0, start_of(kGoexit) + 1}),
              ElementsAre(in(kLeaf), in(kSystemstack)));
  EXPECT_FALSE(walk_.reached_root);
}

}  // namespace
}  // namespace nfr::test::go
