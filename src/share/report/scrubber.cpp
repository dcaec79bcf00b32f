#include "report/scrubber.hpp"

#include <fmt/format.h>

#include "analysis/selection.hpp"
#include "analysis/well_known.hpp"
#include "utilities/text.hpp"

namespace nfr::report {

bool Scrubber::keeps_type(const consumer::Type& type) {
  bool keeps = true;
  const auto apply = [&](const std::vector<std::string>& lists, auto matches, bool is_included) {
    for (const std::string& list : lists) {
      keeps &= matches(type, list) == is_included;
      for (const std::string_view glob : split(list, ","))
        has_matched_[std::string(glob)] |= matches(type, glob);
    }
  };
  apply(rules_.included.events, analysis::is_named, true);
  apply(rules_.excluded.events, analysis::is_named, false);
  apply(rules_.included.categories, analysis::is_in_category, true);
  apply(rules_.excluded.categories, analysis::is_in_category, false);
  return keeps;
}

bool Scrubber::keeps_thread(const std::string& name) const {
  const auto matches = [&](const std::string& list) {
    return !name.empty() && analysis::matches_any(list, name);
  };
  return std::ranges::all_of(rules_.included.threads, matches) &&
         std::ranges::none_of(rules_.excluded.threads, matches);
}

std::string Scrubber::scrub(const consumer::Chunk& chunk) {
  struct Plan {
    bool keeps = false;
    Tally* tally = nullptr;
  };
  std::vector<Plan> plans;
  for (const consumer::Type& type : chunk.metadata().types())
    plans.push_back(type.is_event ? Plan{keeps_type(type), &tallies_[std::string(type.name)]} : Plan());

  const bool asks_threads = !rules_.included.threads.empty() || !rules_.excluded.threads.empty();
  return joiner_.add(chunk, [&](const consumer::Type& type, ByteSpan body) {
    const Plan& plan = plans[chunk.metadata().index_of(type)];
    bool keeps = plan.keeps;
    if (keeps && asks_threads) {
      const consumer::Datum event(chunk, type, body);
      const consumer::Datum writer = event["eventThread"];
      keeps = keeps_thread(analysis::thread_name(writer ? writer : event["sampledThread"]));
    }
    plan.tally->all++;
    plan.tally->removed += keeps ? 0 : 1;
    return keeps;
  });
}

std::string Scrubber::describe_removed() const {
  std::vector<std::pair<std::string, std::string>> lines;
  size_t width = 0;
  for (const auto& [name, tally] : tallies_) {
    if (tally.removed == 0) continue;
    lines.emplace_back(printable(name), fmt::format("{}/{}", tally.removed, tally.all));
    width = std::max(width, lines.back().first.size() + lines.back().second.size());
  }
  std::string text;
  for (const auto& [name, counts] : lines)
    text += fmt::format("{} {:>{}}\n", name, counts, width - name.size());
  return text;
}

std::vector<std::string> Scrubber::unmatched() const {
  std::vector<std::string> globs;
  for (const auto& [glob, has_matched] : has_matched_) {
    if (!has_matched) globs.push_back(glob);
  }
  return globs;
}

}  // namespace nfr::report
