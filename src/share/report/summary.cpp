#include "report/summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "report/saturating.hpp"
#include "utilities/text.hpp"

namespace nfr::report {
namespace {

std::string format_utc(Nanos since_epoch) {
  using namespace std::chrono;
  const sys_seconds time{seconds(since_epoch / kSecond)};
  const sys_days midnight = floor<days>(time);
  const year_month_day date(midnight);
  const hh_mm_ss clock(time - midnight);
  return fmt::format("{}-{:02}-{:02} {:02}:{:02}:{:02}", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                     clock.hours().count(), clock.minutes().count(), clock.seconds().count());
}

}  // namespace

Summary::Tally& Summary::tally_of(std::string_view type_name) {
  const auto found = tallies_.find(type_name);
  return found != tallies_.end() ? found->second : tallies_[std::string(type_name)];
}

void Summary::add(const consumer::Chunk& chunk) {
  if (chunks_++ == 0) first_header_ = chunk.header();
  duration_ = saturating_add(duration_, std::max<Nanos>(chunk.header().duration, 0));

  const std::string package = chunk.header().major == 1 ? "com.oracle.jdk." : "jdk.";
  consumer::KeyMap<Tally*> by_id;
  by_id[ChunkHeader::kMetadataRecord] = &tally_of(package + "Metadata");
  by_id[ChunkHeader::kCheckpointRecord] = &tally_of(package + "Checkpoint");
  for (const consumer::Type& type : chunk.metadata().types()) {
    if (type.is_event && !by_id.contains(type.id)) by_id[type.id] = &tally_of(type.name);
  }

  consumer::RecordCursor cursor = chunk.records();
  for (consumer::Record record; cursor.next(record);) {
    const auto found = by_id.find(record.type_id);
    if (found == by_id.end()) continue;
    found->second->count++;
    found->second->bytes += record.size;
  }
}

std::string Summary::format() const {
  std::string text = fmt::format("\n Version: {}.{}\n Chunks: {}\n Start: {} (UTC)\n Duration: {} s\n\n",
                                 first_header_.major, first_header_.minor, chunks_,
                                 format_utc(first_header_.start_since_epoch),
                                 saturating_add(duration_, kSecond / 2) / kSecond);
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
