#include "utilities/unsampled_program.hpp"

#include <algorithm>

#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr {

void add_unsampled(std::vector<UnsampledProgram>& programs, UnsampledProgram more) {
  constexpr size_t kMaxKept = 64;
  if (more.name.empty() || more.cpu <= 0) return;
  if (const auto same = std::ranges::find(programs, more.name, &UnsampledProgram::name);
      same != programs.end()) {
    if (same->cpu >= more.cpu) more.cause = same->cause;
    more.cpu += std::min(same->cpu, kForever - more.cpu);
    programs.erase(same);
  }
  const auto place = std::ranges::upper_bound(programs, more.cpu, std::greater(), &UnsampledProgram::cpu);
  programs.insert(place, std::move(more));
  if (programs.size() > kMaxKept) programs.pop_back();
}

std::string list_unsampled(const std::vector<UnsampledProgram>& programs, size_t most) {
  std::string text;
  for (size_t at = 0; at < std::min(programs.size(), most); at++) {
    const UnsampledProgram& program = programs[at];
    text += (at > 0 ? ", " : "") + printable(program.name) + " " + format_duration(program.cpu);
    if (!program.cause.empty()) text += " (" + printable(program.cause) + ")";
  }
  return programs.size() > most ? text + ", and " + count_of(programs.size() - most, "more program") : text;
}

}  // namespace nfr
