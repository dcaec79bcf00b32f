#include "analysis/growth.hpp"

#include <cmath>

namespace nfr::analysis {
namespace {

using HeapRows = std::span<const LiveHeap::Row>;

double in_seconds(Nanos time) { return static_cast<double>(time) / kSecond; }

struct Cohort {
  double bytes = 0;
  double samples = 0;

  // The variance that sampling gives the bytes.
  double variance() const { return samples > 0 ? bytes * bytes / samples : 0; }
};

// The blocks whose age in seconds is in that range. Those of a row are spread evenly over its ages.
Cohort cohort_of(HeapRows rows, double from, double to) {
  Cohort cohort;
  for (const LiveHeap::Row& row : rows) {
    const double youngest = in_seconds(row.youngest);
    const double oldest = in_seconds(row.oldest);
    const double share = oldest > youngest ? std::max(std::min(oldest, to) - std::max(youngest, from), 0.0) /
                                                 (oldest - youngest)
                         : oldest >= from && oldest < to ? 1
                                                         : 0;
    cohort.bytes += share * static_cast<double>(row.bytes);
    cohort.samples += share * static_cast<double>(row.samples);
  }
  return cohort;
}

// A leak has left blocks of every age. A full cache has no young ones, and a working set no old ones, so the
// thinner of two cohorts gives the rate. The oldest quarter is left out, since it holds the start.
double rate_within(HeapRows rows, double horizon) {
  const Cohort young = cohort_of(rows, 0, horizon / 4);
  const Cohort older = cohort_of(rows, horizon / 4, 3 * horizon / 4);
  if (young.samples < 0.5 || older.samples < 0.5) return 0;
  const double young_rate = young.bytes / (horizon / 4);
  const double older_rate = older.bytes / (horizon / 2);
  const double variance =
      young.variance() / std::pow(horizon / 4, 2) + older.variance() / std::pow(horizon / 2, 2);
  // The lesser of two that differ by chance would be too low.
  const bool agree = std::abs(young_rate - older_rate) <= 2 * std::sqrt(variance) &&
                     std::max(young_rate, older_rate) < 2 * std::min(young_rate, older_rate);
  return agree ? (young.bytes + older.bytes) / (3 * horizon / 4) : std::min(young_rate, older_rate);
}

// In a process that has run for long, a leak may have begun late.
double rate_by_ages(HeapRows rows, Nanos tracked) {
  constexpr Nanos kShortestHorizon = 10 * kMinute;
  double rate = tracked > 0 ? rate_within(rows, in_seconds(tracked)) : 0;
  for (Nanos horizon = tracked / 2; rate == 0 && horizon >= kShortestHorizon; horizon /= 2)
    rate = rate_within(rows, in_seconds(horizon));
  return rate;
}

}  // namespace

Growth estimate_growth(HeapRows rows, Nanos tracked, std::span<const HeapReading> history) {
  const double by_ages = rate_by_ages(rows, tracked);
  const Growth from_ages{by_ages, by_ages > 0 ? Growth::Basis::kAges : Growth::Basis::kNone};
  if (history.size() < 3) return from_ages;

  // By the lowest reading of each third, so that a passing peak does not count.
  std::array<HeapReading, 3> lows;
  for (size_t part = 0; part < lows.size(); part++) {
    const size_t first = part * history.size() / lows.size();
    const auto third = history.subspan(first, (part + 1) * history.size() / lows.size() - first);
    lows[part] = *std::ranges::min_element(third, {}, &HeapReading::bytes);
  }
  const auto seconds_between = [](const HeapReading& from, const HeapReading& to) {
    return in_seconds(consumer::wrapping_subtract(to.time, from.time));
  };
  // Only the blocks that came meanwhile can differ by chance between two snapshots.
  const auto rises = [&](const HeapReading& from, const HeapReading& to) {
    const Cohort fresh = cohort_of(rows, 0, seconds_between(from, to));
    const double rise = to.bytes - from.bytes;
    return rise > 2.5 * std::sqrt(2 * fresh.variance()) && fresh.bytes > rise / 4;
  };
  if (rises(lows[0], lows[1]) && rises(lows[1], lows[2])) {
    const double earlier = (lows[1].bytes - lows[0].bytes) / seconds_between(lows[0], lows[1]);
    const double later = (lows[2].bytes - lows[1].bytes) / seconds_between(lows[1], lows[2]);
    const double whole = (lows[2].bytes - lows[0].bytes) / seconds_between(lows[0], lows[2]);
    // A start that filled a cache is over.
    return {earlier > 2 * later ? later : whole, Growth::Basis::kSnapshots};
  }

  // A cache whose entries live long has the ages of a leak, but its size stays.
  const HeapReading& middle = history[history.size() / 2];
  const double span = seconds_between(middle, history.back());
  const double rise = history.back().bytes - middle.bytes;
  const double expected = by_ages * span;
  const bool is_refuted = rise < expected / 2 &&
                          expected - rise > 2.5 * std::sqrt(2 * cohort_of(rows, 0, span).variance()) &&
                          cohort_of(rows, 0, span).bytes > expected / 2;
  return is_refuted ? Growth() : from_ages;
}

}  // namespace nfr::analysis
