#include <gtest/gtest.h>

#include "transport/stack_restorer.hpp"

namespace nfr {
namespace {

std::string block(char filling) { return std::string(StackBlocks::kSize, filling); }

class Restorer : public testing::Test {
 protected:
  std::string restore(StackBlocks blocks, const std::string& sent, ThreadId thread = 1) {
    CapturedStack capture{};
    capture.thread = thread;
    capture.stack_size = 5;
    capture.blocks = blocks;
    return std::string(as_text(restorer_.restore(capture, as_bytes("inner" + sent))));
  }

  StackRestorer restorer_;
};

TEST_F(Restorer, PutsBackWhatWasLeftOut) {
  EXPECT_EQ(restore({3, 0b000, 1}, block('a') + block('b') + block('c')),
            "inner" + block('c') + block('b') + block('a'));
  EXPECT_EQ(restore({2, 0b001, 2}, block('B')), "inner" + block('B') + block('a'));
  EXPECT_EQ(restore({3, 0b111, 3}, ""), "inner" + block('c') + block('B') + block('a'));
}

TEST_F(Restorer, AfterAMissedSampleAStackIsShortRatherThanStale) {
  restore({2, 0b00, 1}, block('a') + block('b'));
  EXPECT_EQ(restore({2, 0b01, 3}, block('B')), "inner" + block('B'));
  EXPECT_EQ(restore({2, 0b10, 4}, block('A')), "inner" + block('B') + block('A'));
}

TEST_F(Restorer, ThreadsShareNothing) {
  restore({1, 0, 1}, block('a'));
  EXPECT_EQ(restore({1, 1, 2}, "", 2), "inner");
  restorer_.forget(1);
  EXPECT_EQ(restore({1, 1, 2}, ""), "inner");
}

TEST_F(Restorer, ImpossibleCountsAreNotBelieved) {
  EXPECT_EQ(restore({1000, 0, 1}, block('a')), "inner");
  EXPECT_EQ(restore({2, 0, 1}, block('a')), "inner");
}

}  // namespace
}  // namespace nfr
