#include "watch/top_output.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report/json.hpp"
#include "report/name_fitting.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::watch {
namespace {

constexpr size_t kChannelsShown = 3;

struct TopRow {
  ProcessId process_id;
  const SeenProcess* process;
  // 0 for a whole process.
  ThreadId thread;
  std::string name;
  Usage usage;
  Nanos watched;

  double percent_of_time(Nanos part) const {
    return watched > 0 ? 100 * static_cast<double>(part) / static_cast<double>(watched) : 0;
  }
  double percent_of_looks(Nanos part) const {
    return usage.seen() > 0 ? 100 * static_cast<double>(part) / static_cast<double>(usage.seen()) : 0;
  }
  const std::string& shown_name() const {
    return thread == 0 && !process->title.empty() ? process->title : name;
  }
  uint64_t resident() const { return process->resident.empty() ? 0 : process->resident.back().second; }
};

void sort_rows(std::vector<TopRow>& rows) {
  std::stable_sort(rows.begin(), rows.end(),
                   [](const TopRow& left, const TopRow& right) { return left.usage.cpu > right.usage.cpu; });
}

std::vector<TopRow> process_rows(const Observation& seen) {
  std::vector<TopRow> rows;
  for (const auto& [id, process] : seen.processes) {
    // It has the name that the process has given itself.
    const auto first = process.threads.find(id);
    rows.push_back({id, &process, 0, first != process.threads.end() ? first->second.name : process.name,
                    process.usage(), process.watched});
    rows.back().usage.cpu = process.cpu;
  }
  sort_rows(rows);
  return rows;
}

std::vector<TopRow> thread_rows(std::span<const TopRow> processes) {
  std::vector<TopRow> rows;
  for (const TopRow& whole : processes) {
    for (const auto& [id, thread] : whole.process->threads)
      rows.push_back({whole.process_id, whole.process, id, thread.name, thread.usage, thread.usage.seen()});
  }
  sort_rows(rows);
  return rows;
}

std::string channels_text(const TopRow& row) {
  std::string text;
  const auto channels = row.usage.commonest_channels();
  for (const auto& [name, time] : std::span(channels).first(std::min<size_t>(channels.size(), 2))) {
    if (row.percent_of_looks(time) >= 0.5)
      text += fmt::format("{}{} {:.0f}%", text.empty() ? "" : ", ",
                          name.empty() ? "(hidden)" : printable(name), row.percent_of_looks(time));
  }
  return text;
}

// A thread's name always fits.
size_t width_of_names(std::span<const TopRow> rows) {
  constexpr size_t kNarrowest = 16;
  constexpr size_t kWidest = 44;
  size_t width = kNarrowest;
  for (const TopRow& row : rows) width = std::max(width, report::columns_of(printable(row.shown_name())));
  return std::min(width, kWidest);
}

std::string slope_text(double slope) {
  return std::abs(slope) < kKilobyte
             ? "0"
             : (slope > 0 ? "+" : "-") + format_size(static_cast<uint64_t>(std::abs(slope)));
}

void write_row(const TopRow& row, report::Json& json) {
  const Usage& usage = row.usage;
  json.member("name", row.name)
      .member("seconds", static_cast<double>(row.watched) / kSecond)
      .member("cpu_percent", row.percent_of_time(usage.cpu));
  json.member("queue_delay_percent", row.percent_of_time(usage.queued))
      .member("running_percent", row.percent_of_looks(usage.running));
  json.member("sleeping_percent", row.percent_of_looks(usage.sleeping))
      .member("disk_wait_percent", row.percent_of_looks(usage.disk_wait));
  json.member("stopped_percent", row.percent_of_looks(usage.stopped)).key("wait_channels").open('[');
  const auto channels = usage.commonest_channels();
  for (const auto& [name, time] : std::span(channels).first(std::min(channels.size(), kChannelsShown))) {
    json.open('{').key("name");
    (name.empty() ? json.raw("null") : json.value(name))
        .member("percent", row.percent_of_looks(time))
        .close('}');
  }
  json.close(']');
}

void write_placement(const Placement& placement, report::Json& json) {
  for (const PlacementPart& part : kPlacementParts) {
    if (const std::string value = part.of(placement); !value.empty()) json.member(part.name, value);
  }
}

}  // namespace

std::string top_table(const Observation& seen, bool by_thread, size_t most_rows) {
  const std::vector<TopRow> rows = by_thread ? thread_rows(process_rows(seen)) : process_rows(seen);
  const size_t name_width = width_of_names(rows);
  std::string text = fmt::format(
      "{} for {}: {:.1f}% CPU of {:.0f}%\n\n{:>7} {}{:<{}} {:>6} {:>6} {:>4} {:>6} {:>5} {:>9} {:>9}  WAITS "
      "IN\n",
      seen.processes.size() == 1 ? "1 process" : format_count(seen.processes.size()) + " processes",
      format_duration(seen.duration), 100 * seen.per_second(seen.cpu), 100 * seen.processors, "PID",
      by_thread ? "    TID " : "", "NAME", name_width, "CPU%", "QUEUE%", "RUN%", "SLEEP%", "DISK%",
      "RESIDENT", "A SECOND");
  const size_t shown = most_rows == 0 ? rows.size() : std::min(most_rows, rows.size());
  for (const TopRow& row : std::span(rows).first(shown)) {
    const Usage& usage = row.usage;
    const std::string name = report::cut_to(printable(row.shown_name()), name_width, false);
    const std::string notes = row.process->has_ended             ? "(ended)"
                              : 2 * usage.stopped > usage.seen() ? "(stopped)"
                                                                 : channels_text(row);
    text += fmt::format("{:>7} {}{}{:{}} {:6.1f} {:6.1f} {:4.0f} {:6.0f} {:5.0f} {:>9} {:>9}{}{}\n",
                        row.process_id, by_thread ? fmt::format("{:>7} ", row.thread) : "", name, "",
                        name_width - report::columns_of(name), row.percent_of_time(usage.cpu),
                        row.percent_of_time(usage.queued), row.percent_of_looks(usage.running),
                        row.percent_of_looks(usage.sleeping), row.percent_of_looks(usage.disk_wait),
                        format_size(row.resident()), slope_text(row.process->resident_slope()),
                        notes.empty() ? "" : "  ", notes);
  }
  return shown == rows.size() ? text
                              : text + fmt::format("... and {} more\n", format_count(rows.size() - shown));
}

std::string top_json(const Observation& seen, bool with_threads, const Verdict& verdict) {
  std::string text;
  report::Json json(text);
  json.open('{')
      .member("verdict", verdict.name)
      .member("explanation", verdict.explanation)
      .member("next", verdict.next_command);
  json.member("seconds", static_cast<double>(seen.duration) / kSecond)
      .member("looks", seen.looks)
      .member("processors", seen.processors);
  json.member("cpu_percent", 100 * seen.per_second(seen.cpu))
      .member("throttled_periods", seen.throttled_periods)
      .key("processes")
      .open('[');
  for (const TopRow& row : process_rows(seen)) {
    write_row(row, json.open('{').member("pid", row.process_id).member("ended", row.process->has_ended));
    if (!row.process->title.empty()) json.member("title", row.process->title);
    if (row.process->placement != nullptr) write_placement(*row.process->placement, json);
    json.member("resident_bytes", row.resident())
        .member("resident_bytes_per_second", row.process->resident_slope());
    if (with_threads) {
      json.key("threads").open('[');
      for (const TopRow& thread : thread_rows({&row, 1})) {
        write_row(thread, json.open('{').member("tid", thread.thread));
        json.close('}');
      }
      json.close(']');
    }
    json.close('}');
  }
  json.close(']').close('}');
  return text + '\n';
}

}  // namespace nfr::watch
