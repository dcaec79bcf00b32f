#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "analysis/growth.hpp"
#include "analysis/own_code.hpp"

namespace nfr::analysis {
namespace {

// One site of a program, as a recorder that samples every 512 kB sees it.
class SampledSite {
 public:
  static constexpr double kWeight = 512 << 10;

  explicit SampledSite(unsigned seed) : random_(seed) {}

  // Times are in seconds.
  SampledSite& allocate(double megabytes_a_second, double from, double to, double lifetime = 1e9) {
    const auto gap = [&] {
      return -std::log((static_cast<double>(random_()) + 1) / 0x1p32) / (2 * megabytes_a_second);
    };
    for (double time = from + gap(); time < to; time += gap()) blocks_.emplace_back(time, time + lifetime);
    return *this;
  }

  // In megabytes a second, from the snapshots of every ten seconds since `first`.
  double growth(int first, int now) const {
    std::vector<HeapReading> history;
    for (int time = first; time <= now; time += 10) {
      history.push_back({time * kSecond});
      for (const LiveHeap::Row& row : rows_at(time)) history.back().bytes += static_cast<double>(row.bytes);
    }
    return estimate_growth(rows_at(now), now * kSecond, history).bytes_per_second / (1 << 20);
  }

 private:
  std::vector<LiveHeap::Row> rows_at(double now) const {
    std::map<int, LiveHeap::Row> buckets;
    for (const auto& [born, freed] : blocks_) {
      if (born >= now || freed <= now) continue;
      const auto age = static_cast<Nanos>((now - born) * kSecond);
      LiveHeap::Row& row =
          buckets.try_emplace(std::ilogb(now - born + 1), LiveHeap::Row{.youngest = age}).first->second;
      row.samples++;
      row.bytes += static_cast<int64_t>(kWeight);
      row.oldest = std::max(row.oldest, age);
      row.youngest = std::min(row.youngest, age);
    }
    std::vector<LiveHeap::Row> rows;
    rows.reserve(buckets.size());
    for (const auto& [bucket, row] : buckets) rows.push_back(row);
    return rows;
  }

  std::mt19937 random_;
  std::vector<std::pair<double, double>> blocks_;
};

constexpr unsigned kTrials = 20;

TEST(HeapGrowth, ASteadyLeakHasItsRateFromOneSnapshotOrMany) {
  for (unsigned seed = 0; seed < kTrials; seed++) {
    const SampledSite site = SampledSite(seed).allocate(2, 0, 120);
    EXPECT_NEAR(site.growth(120, 120), 2, 0.8) << seed;
    EXPECT_NEAR(site.growth(10, 120), 2, 0.6) << seed;
  }
}

TEST(HeapGrowth, ACacheAndAWorkingSetDoNotGrow) {
  for (unsigned seed = 0; seed < kTrials; seed++) {
    for (const int first : {0, 120}) {
      EXPECT_EQ(SampledSite(seed).allocate(30, 0, 20).growth(first, 120), 0) << seed;
      EXPECT_EQ(SampledSite(seed).allocate(30, 0, 120, 5).growth(first, 120), 0) << seed;
    }
  }
}

TEST(HeapGrowth, ALeakShowsBesideAWorkingSetOfTheSameSite) {
  for (unsigned seed = 0; seed < kTrials; seed++)
    EXPECT_NEAR(SampledSite(seed).allocate(2, 0, 120).allocate(40, 0, 120, 2).growth(120, 120), 2, 0.8)
        << seed;
}

TEST(HeapGrowth, SnapshotsTellACacheWithLongLivedEntriesFromALeak) {
  const SampledSite site = SampledSite(1).allocate(5, 0, 300, 120);
  EXPECT_GT(site.growth(300, 300), 0);
  EXPECT_EQ(site.growth(10, 300), 0);
}

TEST(HeapGrowth, ALeakThatBeganLateIsFound) {
  const SampledSite site = SampledSite(1).allocate(0.5, 80'000, 86'400);
  EXPECT_GT(site.growth(86'400, 86'400), 0);
  EXPECT_NEAR(site.growth(85'800, 86'400), 0.5, 0.1);
}

TEST(OwnCode, IsNeitherRuntimeNorLibraryNorAllocator) {
  for (const char* name :
       {"std::vector<int>::push_back", "<alloc::string::String as core::clone::Clone>::clone", "operator new",
        "xmalloc", "zrealloc_usable", "[unknown]"})
    EXPECT_FALSE(is_own_code({name, "app"}, "")) << name;
  EXPECT_FALSE(is_own_code({"getline", "libc.so.6"}, ""));
  EXPECT_FALSE(is_own_code({"swap", "app"}, "/usr/include/c++/12/bits/move.h"));
  for (const char* name :
       {"allocate_session", "Cache<Mallocator>::put", "<app::Cache as core::ops::Drop>::drop"})
    EXPECT_TRUE(is_own_code({name, "libcache.so"}, "/src/cache.cpp")) << name;
}

}  // namespace
}  // namespace nfr::analysis
