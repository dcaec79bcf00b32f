#include "analysis/slow_io.hpp"

#include "analysis/event_settings.hpp"
#include "analysis/saturating.hpp"
#include "analysis/selection.hpp"
#include "analysis/well_known.hpp"

namespace nfr::analysis {
namespace {

std::string_view call_of(const consumer::Datum& event) {
  const std::string_view type = event.type()->simple_name();
  if (type == "FileForce") return event["metaData"].integer() != 0 ? "fsync" : "fdatasync";
  if (type.starts_with("Socket")) return type == "SocketRead" ? "receive" : "send";
  return type == "FileRead" ? "read" : "write";
}

std::string target_of(const consumer::Datum& event) {
  if (event.type()->field("port") == nullptr) return event["path"].text(kMaxShownName);
  std::string host = event["host"].text(kMaxShownName);
  if (host.empty()) host = event["address"].text(kMaxShownName);
  const int64_t port = event["port"].integer();
  if (port <= 0) return host;
  return (host.find(':') < host.size() ? '[' + host + ']' : host) + ':' + std::to_string(port);
}

}  // namespace

Status SlowIo::add(const consumer::Chunk& chunk) {
  const std::vector<const consumer::Type*> types = choose_types(chunk, kIoEvents);
  if (types.empty()) return {};
  const EventSettings settings(chunk);
  for (const consumer::Type* type : types) threshold_ = std::max(threshold_, settings.threshold(type->name));
  StackStore::Reader reader(stacks_, chunk, filter_);
  ChunkFilter filter(filter_, chunk);
  for_each_event_of(chunk, kIoEvents, [&](const consumer::Datum& event) {
    if (!filter.accepts(*event.type(), event.bytes())) return;
    const Nanos duration = std::max<Nanos>(event["duration"].time().in_nanos(), 0);
    const Nanos inside = filter.overlap(event["startTime"].time().in_nanos(), duration);
    const std::pair key(target_of(event), call_of(event));
    Row& row = rows_.try_emplace(key, Row{key.first, key.second}).first->second;
    const int64_t bytes =
        std::max({event["bytesRead"].integer(), event["bytesWritten"].integer(), int64_t{0}});
    row.bytes = saturating_add(row.bytes, bytes);
    row.total = saturating_add(row.total, inside);
    row.durations.push_back(duration);
    row.sites.add(reader.stack_of(event), inside);
  });
  return filter.status() ? reader.status() : filter.status();
}

std::vector<SlowIo::Row> SlowIo::ranked() const {
  std::vector<Row> rows;
  for (const auto& [key, row] : rows_) std::ranges::sort(rows.emplace_back(row).durations);
  std::ranges::stable_sort(rows, std::greater<>(), &Row::total);
  return rows;
}

}  // namespace nfr::analysis
