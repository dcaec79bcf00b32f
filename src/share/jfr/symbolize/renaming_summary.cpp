#include <fmt/format.h>

#include "jfr/symbolize/recording_renamer.hpp"
#include "utilities/debian_package.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::jfr {
namespace {

std::string why_unnamed(const LateModule& module) {
  if (module.has_no_file) return "only the recorder could have named it";
  if (module.is_ambiguous)
    return "the recording has several builds of that name, and does not tell them apart";
  if (module.build.build_id.empty()) return "it has no build id to find its files by";
  if (module.has_gained) return "it has no symbol there";
  const std::string package = debian_debug_package(module.build.path, module.build.build_id);
  return "no debug file has build id " + module.build.build_id +
         (package.empty() ? "" : "; apt install " + package);
}

}  // namespace

std::string describe_renaming(const RecordingRenamer& renamer) {
  if (!renamer.has_own_chunk())
    return "Another tool has made this recording, so it has no addresses to name.\n";
  std::string text;
  std::vector<const LateModule*> unnamed;
  uint64_t samples = 0;
  for (const auto& [key, module] : renamer.modules().modules()) {
    if (module.has_gained && module.found) {
      text += fmt::format("Named {} from {}{}\n", printable(module.name), printable(module.found->source),
                          module.has_gained_names_only ? " (functions only: the recording lacks addresses)"
                          : !module.found->names->has_lines() ? " (functions only: it has no lines)"
                                                              : "");
    }
    if (module.unnamed_total > 0) unnamed.push_back(&module);
    samples += module.unnamed_samples;
  }
  if (unnamed.empty())
    return text + fmt::format("Still unnamed: 0 of {}.\n", count_of(renamer.samples(), "sample"));
  std::ranges::stable_sort(unnamed, std::greater<>(), [](const LateModule* module) {
    return std::pair(module->unnamed_samples, module->unnamed_total);
  });
  text +=
      fmt::format("Still unnamed: {} of {}.\n", format_count(samples), count_of(renamer.samples(), "sample"));
  for (const LateModule* module : unnamed) {
    text += fmt::format("  {}: {}, and in the stacks of {} ({})\n", printable(module->name),
                        count_of(module->unnamed_samples, "sample"), format_count(module->unnamed_total),
                        printable(why_unnamed(*module)));
  }
  return text;
}

}  // namespace nfr::jfr
