#include "jfr/recorder/hook_options.hpp"

#include "utilities/text.hpp"

namespace nfr::jfr {

Result<bool> apply_hook_option(const HookOption& option, std::string_view value, Settings& settings) {
  const bool is_on = value != "false" && value != "off";
  for (const std::string_view event : split(option.events, " ")) {
    static_cast<void>(settings.set(event, "enabled", is_on ? "true" : "false"));
    if (!is_on || value == "true" || value == "on") continue;
    if (const Status set = settings.set(event, option.limit_name, value); !set) return set.error();
  }
  return is_on;
}

std::string usual_hook_obstacle() {
  if (!NFR_HAS_HOOKS) return "that is not implemented on this platform";
  return "that takes a library which is loaded as the program starts, and nfr injects no code.\nStart it "
         "with `nfr record "
         "--alloc --locks --io -- PROGRAM`, or with `nfr -XX:FlightRecorderOptions:hooks=true PROGRAM` to "
         "turn them on later";
}

std::string why_no_hooks(std::string_view obstacle) {
  return "heap, locks and I/O cannot be recorded: " + std::string(obstacle) + ".";
}

}  // namespace nfr::jfr
