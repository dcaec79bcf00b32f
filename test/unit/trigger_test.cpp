#include "jfr/service/trigger.hpp"

#include <gmock/gmock.h>

namespace nfr::jfr {
namespace {

// The seconds at which it asks for a dump, with one reading a second.
std::vector<int> seconds_of_dumps(const TriggerOptions& options, int seconds,
                                  const std::function<double(int)>& processors, uint64_t resident = 0) {
  Trigger trigger(options, {});
  std::vector<int> dumps;
  Nanos cpu = 0;
  for (int second = 1; second <= seconds; second++) {
    cpu += static_cast<Nanos>(processors(second) * kSecond);
    if (trigger.check({second * kSecond, cpu, resident})) dumps.push_back(second);
  }
  return dumps;
}

TEST(Trigger, CoolsDownAndStopsAtItsNumberOfFiles) {
  EXPECT_THAT(seconds_of_dumps({.cpu_above = 0.8, .most_files = 3}, 3600, [](int) { return 1.0; }),
              testing::ElementsAre(10, 310, 610));
}

TEST(Trigger, StartsCountingAgainAfterADip) {
  EXPECT_THAT(seconds_of_dumps({.cpu_above = 0.8}, 60, [](int second) { return second == 9 ? 0.5 : 1.0; }),
              testing::ElementsAre(19));
}

TEST(Trigger, CountsMemoryFromTheFirstReadingAboveItsLimit) {
  const auto idle = [](int) { return 0.0; };
  EXPECT_THAT(seconds_of_dumps({.resident_above = 100}, 60, idle, 101), testing::ElementsAre(11));
  EXPECT_THAT(seconds_of_dumps({.resident_above = 100}, 60, idle, 100), testing::IsEmpty());
}

TEST(Trigger, FiresAtOnceForASlowEvent) {
  Trigger trigger({.event = "http.*", .event_slower_than = kSecond}, {});
  EXPECT_EQ(trigger.check({.time = kSecond, .event = {{"http.Request", kSecond - 1}}}), std::nullopt);
  EXPECT_EQ(trigger.check({.time = 2 * kSecond, .event = {{"http.Request", 2 * kSecond}}}),
            "http.Request took " + format_duration(2 * kSecond));
}

}  // namespace
}  // namespace nfr::jfr
