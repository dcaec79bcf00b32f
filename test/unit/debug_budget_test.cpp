#include "symbols/debug_budget.hpp"

#include <gmock/gmock.h>

#include "runtime/host/memory_hints.hpp"
#include "support/modules.hpp"
#include "symbols/line_program.hpp"
#include "utilities/units.hpp"

namespace nfr::test {
namespace {

std::shared_ptr<DebugBudget> budget_of(uint64_t limit) {
  auto budget = std::make_shared<DebugBudget>();
  budget->set_limit(limit);
  return budget;
}

TEST(DebugBudget, SharesTogetherStayWithinIt) {
  const auto budget = budget_of(1600);
  DebugShare first(budget);
  EXPECT_TRUE(first.take(1000, 500));
  EXPECT_FALSE(budget->has_refused());
  {
    DebugShare second(budget);
    EXPECT_FALSE(second.take(100, 401));
    EXPECT_FALSE(second.take(UINT64_MAX, 2));
    EXPECT_TRUE(second.take(500));
    EXPECT_EQ(budget->used(), 1500U);
  }
  EXPECT_EQ(budget->used(), 1000U);
  EXPECT_TRUE(budget->has_refused());
}

TEST(DebugBudget, ItReclaimsBeforeItRefuses) {
  const auto budget = budget_of(1600);
  auto unused = std::make_unique<DebugShare>(budget);
  ASSERT_TRUE(unused->take(1000));
  budget->set_reclaimer([&] { unused.reset(); });
  EXPECT_TRUE(DebugShare(budget).take(1000));
  EXPECT_FALSE(budget->has_refused());
}

TEST(DebugBudget, WhatWasNotForeseenIsMeasured) {
  const auto budget = budget_of(kMegabyte);
  DebugShare share(budget);
  const uint64_t before = os::heap_in_use();
  std::string block;
  {
    const DebugShare::Meter meter(share);
    block.resize(2 * kMegabyte);
  }
  if (os::heap_in_use() < before + block.size()) GTEST_SKIP() << "this malloc does not tell its size";
  EXPECT_GE(budget->used(), block.size());
  EXPECT_FALSE(share.may_go_on());
}

TEST(DebugBudget, AModuleBeyondItKeepsItsNames) {
  for (const char* path : {NFR_SPECIMEN, NFR_COMPRESSED_SPECIMEN}) {
    const auto budget = budget_of(kGigabyte);
    const auto module = open_module(path);
    const Address outer = find_symbol(*module, "outer").start;
    auto first = ModuleNames::read(*module, {.budget = budget});
    EXPECT_GT(first->describe(outer).back().line, 0);
    budget->set_limit(budget->used() + budget->used() / 32);

    const SourceFrame refused = ModuleNames::read(*module, {.budget = budget})->describe(outer).back();
    EXPECT_EQ(refused.function.qualified, "outer");
    EXPECT_EQ(refused.line, 0);
    EXPECT_TRUE(budget->has_refused());
    EXPECT_GT(first->describe(outer).back().line, 0);
    first.reset();
    EXPECT_EQ(budget->used(), 0U);
  }
}

TEST(LineProgram, OnlyTheOpcodesThatMakeRowsCount) {
  // Of version 3, with the nine opcodes of version 2 and neither directories nor files.
  const std::vector<uint8_t> header{1, 1, 0, 14, 10, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0};
  const std::vector<uint8_t> program{0, 3,    2,  20, 20,  // An address.
                                     2, 0x94, 20,          // An advance.
                                     9, 20,   20,          // A fixed advance.
                                     1, 20,   10,          // Three rows.
                                     0, 1,    1};          // The end of the sequence.
  std::string unit;
  const auto put = [&](auto number) { unit.append(reinterpret_cast<const char*>(&number), sizeof number); };
  put(static_cast<uint32_t>(6 + header.size() + program.size()));
  put(uint16_t{3});
  put(static_cast<uint32_t>(header.size()));
  unit.append(as_text(header)).append(as_text(program));
  EXPECT_EQ(count_line_rows(as_bytes(unit + "the next unit")), 4U);
  for (size_t size = 0; size < unit.size(); size++)
    EXPECT_LE(count_line_rows(as_bytes(unit).first(size)), 4U);
}

}  // namespace
}  // namespace nfr::test
