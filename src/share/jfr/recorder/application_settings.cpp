#include "jfr/recorder/application_settings.hpp"

#include <fmt/format.h>

#include "utilities/event_names.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::jfr {
namespace {

constexpr std::string_view kSettingNames[] = {"enabled", "stackTrace", "threshold", "throttle", "period"};

// 100/s, 5/10ms or off.
Status parse_throttle(std::string_view text, ApplicationSetting& setting) {
  if (text == "off") return {};
  const size_t slash = std::min(text.find('/'), text.size());
  const std::string_view per = trim(text.substr(std::min(slash + 1, text.size())));
  setting.value = parse_number<int32_t>(trim(text.substr(0, slash))).value_or(0);
  setting.window =
      parse_duration(fmt::format("{}{}", per.find_first_of("0123456789") == 0 ? "" : "1", per)).value_or(0);
  if (setting.value > 0 && setting.window > 0) return {};
  return Error{fmt::format("'{}' is not a rate such as 100/s, or off", printable(text))};
}

// As names are mapped, but that wildcards stay.
std::string mapped_pattern(std::string_view pattern) {
  char room[kEventNameRoom];
  if (pattern.find_first_of("*?") == std::string_view::npos)
    return std::string(map_event_name(pattern, NameOf::kType, room));
  std::string mapped(pattern.size() <= kMaxEventNameLength ? pattern : "");
  for (char& letter : mapped) {
    if (std::isalnum(static_cast<unsigned char>(letter)) == 0 && letter != '.' && letter != '*' &&
        letter != '?')
      letter = '_';
  }
  return mapped;
}

}  // namespace

bool ApplicationSetting::exists(std::string_view name) {
  return std::ranges::find(kSettingNames, name) != std::end(kSettingNames);
}

Result<ApplicationSetting> ApplicationSetting::parse(std::string_view pattern, std::string_view name,
                                                     std::string_view value) {
  if (!exists(name)) {
    return Error{fmt::format("an application event has no setting '{}'{}. It has {}", printable(name),
                             suggestion(name, kSettingNames), join(kSettingNames, ", "))};
  }
  value = trim(value);
  ApplicationSetting setting{mapped_pattern(pattern),
                             static_cast<Name>(std::ranges::find(kSettingNames, name) - kSettingNames)};
  setting.text = fmt::format("{}={}", name, value);
  if (setting.pattern.empty())
    return Error{fmt::format("an event's name has 1 to {} characters", kMaxEventNameLength)};
  if (setting.name == Name::kThrottle) {
    if (const Status parsed = parse_throttle(value, setting); !parsed) return parsed.error();
  } else if (setting.name == Name::kEnabled || setting.name == Name::kStackTrace) {
    const Result<bool> truth = parse_boolean(value);
    if (!truth) return truth.error();
    setting.value = *truth ? 1 : 0;
  } else {
    // The JDK's files say so of a periodic event. Here the program's own period then holds.
    const bool is_by_chunk = setting.name == Name::kPeriod && value.ends_with("Chunk");
    const Result<Nanos> time = is_by_chunk ? 0 : value == "infinity" ? kForever : parse_duration(value);
    if (!time) return time.error();
    setting.value = *time;
  }
  return setting;
}

}  // namespace nfr::jfr
