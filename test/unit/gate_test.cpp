#include "analysis/gate.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <numbers>
#include <random>

#include "analysis/collapsed_input.hpp"
#include "analysis/student.hpp"

namespace nfr::analysis {
namespace {

// Each run is collapsed stacks. Gives the names of what fails the gate.
std::string gate_failures(const std::vector<std::string>& before, const std::vector<std::string>& after,
                          double limit, Comparison::Options options = {}) {
  std::array<ComparedSide, 2> sides;
  for (size_t side = 0; side < sides.size(); side++) {
    for (const std::string& text : side == 0 ? before : after) {
      consumer::MemorySource source(as_bytes(text));
      EXPECT_TRUE(read_collapsed(source, sides[side].emplace_back("run", ProfileRequest()).calls));
    }
  }
  const auto comparison = Comparison::make(sides[0], sides[1], options);
  std::string names;
  for (const Gate::Excess& excess : Gate(**comparison, limit).excesses)
    names += (excess.function ? (*comparison)->functions[*excess.function].name : "whole") + ' ';
  return names;
}

TEST(Gate, StudentsBoundsAreThoseOfTheTables) {
  EXPECT_NEAR(student_bound(0.025, 1), 12.706, 0.001);
  EXPECT_NEAR(student_bound(0.025, 8), 2.306, 0.001);
  EXPECT_NEAR(student_bound(0.001, 5), 5.893, 0.001);
}

TEST(Gate, CodeThatMovedOrWasRenamedPasses) {
  const std::string before = "main;parse;scan 3000\nmain;parse 3000\nmain;emit 3000\n";
  for (const char* after : {"main;v2::parse;v2::scan 3000\nmain;v2::parse 3000\nmain;emit 3000\n",
                            "main;parse;scan 5500\nmain;parse 500\nmain;emit 3000\n",
                            "main;parse;scan 3000\nmain;parse 500\nmain;emit 5500\n",
                            "main;parse;scan 3000\nmain;parse;helper 3000\nmain;emit 3000\n",
                            "main;emit;scan 3000\nmain;parse 3000\nmain;emit 3000\n",
                            "main;run;parse;scan 3000\nmain;run;parse 3000\nmain;run;emit 3000\n"})
    EXPECT_EQ(gate_failures({before}, {after}, 0.1), "") << after;
}

TEST(Gate, GrowthFailsThoughTheWholeHidesIt) {
  const std::string rest = "main;big 100000\n";
  EXPECT_EQ(gate_failures({rest + "main;small 2000\n"}, {rest + "main;small 4000\n"}, 0.1), "small ");
  EXPECT_EQ(gate_failures({"main;a;slow 5000\nmain;b;quick 5000\n"},
                          {"main;a;slow 8000\nmain;b;quick 2000\n"}, 0.1),
            "slow ");
  EXPECT_EQ(
      gate_failures({"main;a 5000\nmain;b 5000\n"}, {"main;a 8000\nmain;b 2000\n"}, 0.1, {.by_shares = true}),
      "a ");
  std::array<std::string, 2> sides{rest, rest};
  for (int leaf = 0; leaf < 40; leaf++) {
    sides[0] += fmt::format("main;twice;leaf{} 50\n", leaf);
    sides[1] += fmt::format("main;twice;leaf{} 100\n", leaf);
  }
  EXPECT_EQ(gate_failures({sides[0]}, {sides[1]}, 0.1), "twice ");
}

TEST(Gate, FiveRunsASideCatchFifteenPercentAndPassTheSameBuild) {
  std::mt19937 random(1);
  const auto uniform = [&] { return (static_cast<double>(random()) + 1) / 0x1p32; };
  const auto normal = [&] {
    return std::sqrt(-2 * std::log(uniform())) * std::cos(2 * std::numbers::pi * uniform());
  };
  // The runs' standard deviation is 5%, and sampling shares each out among the functions.
  const auto runs = [&](double factor) {
    std::vector<std::string> texts(5);
    for (std::string& text : texts) {
      std::array<int, 6> counts{};
      for (int left = static_cast<int>(300 * factor * (1 + 0.05 * normal())); left > 0; left--)
        counts[static_cast<size_t>(5.99 * std::pow(uniform(), 2))]++;
      for (size_t function = 0; function < counts.size(); function++)
        text += fmt::format("main;f{} {}\n", function, counts[function]);
    }
    return texts;
  };
  constexpr int kTrials = 400;
  int caught = 0;
  int passed = 0;
  for (int trial = 0; trial < kTrials; trial++) {
    const std::vector<std::string> before = runs(1);
    caught += gate_failures(before, runs(1.15), 0.05).empty() ? 0 : 1;
    passed += gate_failures(before, runs(1), 0.05).empty() ? 1 : 0;
  }
  EXPECT_GE(caught, kTrials * 19 / 20);
  EXPECT_GE(passed, kTrials * 19 / 20);
}

}  // namespace
}  // namespace nfr::analysis
