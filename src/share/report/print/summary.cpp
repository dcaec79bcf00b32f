#include "report/print/summary.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/quantities.hpp"
#include "analysis/saturating.hpp"
#include "utilities/text.hpp"

namespace nfr::report {

void Summary::count(std::string_view type_name, const Tally& more) {
  const auto found = tallies_.find(type_name);
  Tally& tally = found != tallies_.end() ? found->second : tallies_[std::string(type_name)];
  tally.count += more.count;
  tally.bytes += more.bytes;
}

void Summary::add(const consumer::Chunk& chunk) {
  if (chunks_++ == 0) first_header_ = chunk.header();
  duration_ = analysis::saturating_add(duration_, std::max<Nanos>(chunk.header().duration, 0));

  const std::string package = chunk.header().major == 1 ? "com.oracle.jdk." : "jdk.";
  count(package + "Metadata", chunk.metadata_tally());
  count(package + "Checkpoint", chunk.checkpoint_tally());
  for (const consumer::Type& type : chunk.metadata().types()) {
    if (type.is_event) count(type.name, chunk.tally(type));
  }
}

std::string Summary::format() const {
  const consumer::WideTime start = consumer::WideTime::of(first_header_.start_since_epoch);
  std::string text = fmt::format("\n Version: {}.{}\n Chunks: {}\n Start: {} {} (UTC)\n Duration: {} s\n\n",
                                 first_header_.major, first_header_.minor, chunks_,
                                 analysis::date_of(start, 0), analysis::time_of_day(start, 0, 0),
                                 analysis::saturating_add(duration_, kSecond / 2) / kSecond);
  std::vector<std::pair<std::string, Tally>> rows;
  size_t name_width = 0;
  for (const auto& [name, tally] : tallies_) {
    rows.emplace_back(printable(name), tally);
    name_width = std::max(name_width, name.size());
  }
  std::stable_sort(rows.begin(), rows.end(), [](const auto& left, const auto& right) {
    return left.second.count > right.second.count;
  });

  const std::string heading = fmt::format(" {:<{}}{:>10}  Size (bytes) ", "Event Type", name_width, "Count");
  text += heading + '\n' + std::string(heading.size(), '=') + '\n';
  for (const auto& [name, tally] : rows) {
    text += fmt::format(" {:<{}}{:>10}  {:>12}\n", name, name_width, tally.count, tally.bytes);
  }
  return text;
}

}  // namespace nfr::report
