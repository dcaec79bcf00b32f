#pragma once

#include <string>
#include <vector>

#include "utilities/result.hpp"
#include "utilities/time.hpp"

namespace nfr::jfr {

// A setting for those of the program's own types whose name matches, whenever they are defined.
struct ApplicationSetting {
  // In the order of EventRule::Setting.
  enum class Name { kEnabled, kStackTrace, kThreshold, kThrottle, kPeriod };
  static constexpr size_t kMaxInRecording = 64;

  static bool exists(std::string_view name);
  static Result<ApplicationSetting> parse(std::string_view pattern, std::string_view name,
                                          std::string_view value);

  std::string pattern;
  Name name = Name::kEnabled;
  // A truth, a time or a count.
  int64_t value = 0;
  // Of a throttle.
  Nanos window = 0;
  // As NAME=VALUE.
  std::string text;
};

}  // namespace nfr::jfr
