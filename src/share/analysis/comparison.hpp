#pragma once

#include <list>

#include "analysis/call_profile.hpp"
#include "analysis/recording_info.hpp"

namespace nfr::analysis {

// One of the profiles of a comparison.
struct ComparedRun {
  ComparedRun(std::string input, const ProfileRequest& request);

  // As a consumer::ChunkVisitor.
  Result<consumer::Merge> read(const consumer::Chunk& chunk) {
    return consumer::both(consumer::visitor_of(calls), consumer::visitor_of(about))(chunk);
  }

  std::string name;
  CallProfile calls;
  RecordingInfo about;
};

// The runs before, or those after. There is one at least, and each has samples.
using ComparedSide = std::list<ComparedRun>;

// Two amounts, and whether chance alone could have made them differ.
struct Change {
  enum class Verdict { kUnchanged, kGrew, kShrank, kNew, kGone };

  uint64_t before = 0;
  uint64_t after = 0;
  // The largest difference that counts as unchanged.
  double noise = 0;

  double difference() const { return static_cast<double>(after) - static_cast<double>(before); }
  Verdict verdict() const;
};

std::string_view name_of(Change::Verdict verdict);

// Two sides, matched function by function. An amount is the mean of a side's runs. doc/diff.md gives the
// rules.
struct Comparison {
  enum class Unit { kNanoseconds, kSamples, kBytes, kShares, kEvents };
  // The chance that the whole of equal sides counts as grown, where there are several runs.
  static constexpr double kChanceForWhole = 0.025;

  struct Options {
    bool by_shares = false;
    // The runs are windows of time, and each is scaled to the length of the first.
    bool by_length = false;
  };

  struct Row {
    FunctionId function = 0;
    Change self;
    Change total;
  };

  // Fails if the runs measure different things.
  static Result<std::unique_ptr<Comparison>> make(const ComparedSide& before, const ComparedSide& after,
                                                  Options options);

  bool has_several_runs() const { return before.size() + after.size() > 2; }
  // What a run's amounts are multiplied by, for its length.
  double scale_of(const ComparedRun& run) const;
  // By how far their self or their total has changed beyond its noise.
  std::vector<Row> ranked() const;

  const ComparedSide& before;
  const ComparedSide& after;
  Options options;
  Unit unit = Unit::kSamples;
  // How many of the amounts make one unit, or all of the shares.
  uint64_t resolution = 1;
  FunctionTable functions;
  // A node's samples are the sum of both amounts.
  CallTree calls;
  // By node, the earlier one of them.
  std::vector<uint64_t> self_before;
  // What one independent observation weighs on each side, and how many deviations a change needs.
  double grain_before = 1;
  double grain_after = 1;
  double deviations = 0;
  Change whole;
  // The whole of each run, and their standard deviation within the sides.
  std::vector<double> wholes_before;
  std::vector<double> wholes_after;
  double run_deviation = 0;
  // Those whose self changed come first, and the largest changes first.
  std::vector<Row> rows;
  // The modules whose code without names could not be matched.
  std::set<std::string> rebuilt_modules;
};

}  // namespace nfr::analysis
