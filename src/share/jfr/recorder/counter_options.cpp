#include "jfr/recorder/counter_options.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "jfr/metadata/types.hpp"
#include "utilities/text.hpp"

namespace nfr::jfr {

std::vector<std::string_view> counter_names() {
  std::vector<std::string_view> names;
  for (const CounterOption& option : kCounterOptions) names.push_back(option.name);
  return names;
}

bool is_counter_sample(TypeId event) {
  return std::ranges::count(kCounterOptions, event, &CounterOption::event) > 0;
}

bool has_counters(const Settings& settings) {
  return std::ranges::any_of(kCounterOptions,
                             [&](const CounterOption& option) { return settings[option.event].enabled; });
}

Status apply_counter_option(std::string_view text, Settings& settings) {
  const size_t equals = text.find('=');
  const std::string_view name = text.substr(0, equals);
  const auto* option = std::ranges::find(kCounterOptions, name, &CounterOption::name);
  if (option == std::end(kCounterOptions)) {
    return Error{fmt::format("there is no counter '{}'{}. There are {}", printable(name),
                             suggestion(name, counter_names()), join(counter_names(), ", "))};
  }
  const std::string_view event = std::ranges::find(known_types(), option->event, &TypeDescriptor::id)->name;
  if (const Status enabled = settings.set(event, "enabled", "true"); !enabled) return enabled.error();
  return equals == std::string_view::npos ? Status() : settings.set(event, "every", text.substr(equals + 1));
}

}  // namespace nfr::jfr
