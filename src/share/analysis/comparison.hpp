#pragma once

#include "analysis/call_profile.hpp"
#include "analysis/recording_info.hpp"

namespace nfr::analysis {

// One of the two profiles of a comparison.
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

// Two amounts, and whether sampling alone could have made them differ.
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

// Two profiles, matched function by function. doc/diff.md gives the rules.
struct Comparison {
  enum class Unit { kNanoseconds, kSamples, kBytes, kShares };
  // What shares add up to.
  static constexpr uint64_t kWholeShare = 1'000'000'000;

  struct Row {
    FunctionId function = 0;
    Change self;
    Change total;
  };

  // Fails if the two measure different things.
  static Result<std::unique_ptr<Comparison>> make(const ComparedRun& before, const ComparedRun& after,
                                                  bool by_shares);

  Change change(uint64_t from, uint64_t to) const;
  // Whether it grew by more than `limit`, a share, and by enough to matter to the whole.
  bool exceeds(const Change& change, double limit) const;

  const ComparedRun& before;
  const ComparedRun& after;
  Unit unit = Unit::kSamples;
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
  // Those whose self changed come first, and the largest changes first.
  std::vector<Row> rows;
  // The modules whose code without names could not be matched.
  std::set<std::string> rebuilt_modules;
};

}  // namespace nfr::analysis
