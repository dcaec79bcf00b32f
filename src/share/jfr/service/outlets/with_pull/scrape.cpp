#include "jfr/service/outlets/with_pull/scrape.hpp"

#include <fmt/format.h>

#include "jfr/metadata/types.hpp"
#include "report/export/exporter.hpp"
#include "utilities/calendar.hpp"
#include "utilities/text.hpp"

namespace nfr::jfr {
namespace {

struct ProfilePath {
  std::string_view path;
  analysis::Measure measure;
  // The option of a recording that turns it on.
  std::string_view option;
  std::string_view help;
};

constexpr ProfilePath kProfilePaths[] = {
    {"/debug/pprof/profile", analysis::Measure::kCpu, "method-profiling=normal", "CPU time"},
    {"/debug/pprof/wall", analysis::Measure::kWall, "wall=true", "wall-clock time"},
    {"/debug/pprof/heap", analysis::Measure::kLive, "alloc=true", "the live heap"},
    {"/debug/pprof/allocs", analysis::Measure::kAllocation, "alloc=true", "allocations"},
    {"/debug/pprof/mutex", analysis::Measure::kLocks, "locks=true", "waits for locks"},
    {"/debug/pprof/io", analysis::Measure::kIo, "io=true", "slow I/O"}};

// Null if the key is no filter's.
std::vector<std::string>* filter_list(analysis::Filter& filter, std::string_view key) {
  if (key == "process") return &filter.processes;
  if (key == "thread") return &filter.threads;
  const auto* part = std::ranges::find(kPlacementParts, key, &PlacementPart::name);
  return part != kPlacementParts.end() ? &filter.places[static_cast<size_t>(part - kPlacementParts.begin())]
                                       : nullptr;
}

// The times that a query names, on the recording's clock.
struct AskedTimes {
  Status take(const std::string& key, const std::string& value, Nanos now, Nanos wall) {
    if (key == "seconds") {
      // As Go does, it passes over one that is no number above 0.
      const int64_t count = parse_number<int64_t>(value).value_or(0);
      if (count > Scrape::kLongestWait / kSecond)
        return Error{fmt::format("seconds may be {} at most. For more, use begin=-10m",
                                 Scrape::kLongestWait / kSecond)};
      if (count > 0) length = count * kSecond;
      return {};
    }
    const Result<Nanos> time = parse_point_in_time(value, wall);
    if (!time) return Error{key + ": " + time.error().message};
    (key == "begin" ? begin : end) = std::clamp<Nanos>(*time, 0, wall + kDay) - wall + now;
    return {};
  }

  std::optional<Nanos> begin;
  std::optional<Nanos> end;
  std::optional<Nanos> length;
};

Status set_times(Scrape& scrape, const AskedTimes& asked, Nanos now) {
  constexpr Nanos kUsualLength = 30 * kSecond;
  if (asked.begin && asked.end && asked.length) return Error{"give two of begin, end and seconds at most"};
  const auto measure = scrape.profile ? std::optional(scrape.profile->measure) : std::nullopt;
  const bool has_no_start = !asked.begin && !asked.length;
  scrape.is_snapshot = measure == analysis::Measure::kLive && has_no_start;
  const bool counts_samples = measure && analysis::info_of(*measure).counts_samples();
  // Go's count from the program's start, and a scraper would take a window for that.
  if (measure && has_no_start && !counts_samples && !scrape.is_snapshot)
    return Error{"this profile is of a stretch of time, so it needs seconds=N or begin=TIME"};
  const std::optional<Nanos> length = has_no_start && counts_samples ? kUsualLength : asked.length;
  if (length) {
    scrape.begin = asked.begin ? *asked.begin : asked.end ? *asked.end - *length : now;
    scrape.end = scrape.begin + *length;
  } else {
    scrape.begin = asked.begin.value_or(0);
    scrape.end = asked.end.value_or(now);
  }
  if (scrape.begin >= scrape.end) return Error{"begin must come before end"};
  if (scrape.end > now + Scrape::kLongestWait) return Error{"the end lies more than 5 minutes ahead"};
  if (!scrape.profile) return {};
  // A chunk's snapshot of the heap is taken as it ends, which is after the time that was asked for.
  if (measure != analysis::Measure::kLive || asked.end) scrape.profile->filter.end = {scrape.end};
  if (!scrape.is_snapshot) scrape.profile->filter.begin = {scrape.begin};
  return scrape.profile->check();
}

}  // namespace

std::string Scrape::describe_paths() {
  std::string text;
  for (const ProfilePath& each : kProfilePaths) text += fmt::format("{:<22}{}\n", each.path, each.help);
  return text + fmt::format("{:<22}the recording\n", kDownloadPath);
}

bool Scrape::has_path(std::string_view path) {
  return path == kDownloadPath || std::ranges::count(kProfilePaths, path, &ProfilePath::path) > 0;
}

Result<Scrape> Scrape::parse(const HttpRequest& request, Nanos now, Nanos wall) {
  Scrape scrape;
  if (const auto* known = std::ranges::find(kProfilePaths, request.path, &ProfilePath::path);
      known != std::end(kProfilePaths))
    scrape.profile = {known->measure};
  AskedTimes asked;
  for (const auto& [key, value] : request.query) {
    std::vector<std::string>* list = scrape.profile ? filter_list(scrape.profile->filter, key) : nullptr;
    if (list != nullptr) {
      list->push_back(value);
    } else if (key == "seconds" || key == "begin" || key == "end") {
      if (const Status taken = asked.take(key, value, now, wall); !taken) return taken.error();
    } else if (key != "gc" && (key != "debug" || value != "0")) {
      return Error{fmt::format(
          "unknown parameter '{}'. There are seconds, begin and end{}", printable(key.substr(0, 100)),
          scrape.profile ? ", and process, thread, cgroup, container, pod and unit" : "")};
    }
  }
  if (const Status timed = set_times(scrape, asked, now); !timed) return timed.error();
  return scrape;
}

Status Scrape::check(const Settings& settings) const {
  if (!profile) return {};
  const std::vector<std::string_view> events = split(analysis::info_of(profile->measure).events, "|");
  for (const TypeDescriptor& type : known_types()) {
    // The snapshots of the heap come with its samples.
    const TypeId setting =
        profile->measure == analysis::Measure::kLive ? TypeId::kObjectAllocationSample : type.id;
    if (std::ranges::count(events, type.name) > 0 && settings[setting].enabled) return {};
  }
  const ProfilePath& known = *std::ranges::find(kProfilePaths, profile->measure, &ProfilePath::measure);
  return Error{fmt::format("this recording does not record {}. Start it with {}", known.help, known.option)};
}

Chunks Scrape::pick(const Chunks& chunks) const {
  Chunks picked = select(chunks, {begin, end});
  // The last may have ended before all names of its snapshot were known.
  while (is_snapshot && picked.size() > 2) picked.pop_front();
  return picked;
}

HttpResponse Scrape::download(Chunks picked) {
  HttpResponse response{.content_type = "application/octet-stream",
                        .headers = {{"Content-Disposition", R"(attachment; filename="recording.jfr")"}}};
  for (const auto& chunk : picked) response.reader_size += chunk->size();
  response.reader = [left = std::move(picked), passed = uint64_t{0}](uint64_t offset, size_t most) mutable {
    for (; left.size() > 1 && offset >= passed + left.front()->size(); left.pop_front())
      passed += left.front()->size();
    return left.front()->read_at(offset - passed, most);
  };
  return response;
}

HttpResponse Scrape::render(const Chunks& picked, const std::function<bool()>& goes_on) const try {
  const auto fail = [](const std::string& cause) {
    return HttpResponse::text(500, "A chunk cannot be read: " + printable(cause));
  };
  const bool has_both = profile->measure == analysis::Measure::kLive && !is_snapshot;
  const auto exporter =
      (has_both ? report::make_pprof_exporter : report::make_narrow_pprof_exporter)(*profile);
  consumer::RecordingReader reader(consumer::visitor_of(*exporter));
  for (const auto& chunk : picked) {
    if (!goes_on()) return HttpResponse::text(503, "The recorder was interrupted. Ask again.");
    const Result<std::string> bytes = chunk->read();
    consumer::MemorySource source(bytes ? as_bytes(*bytes) : ByteSpan());
    if (const Status read = bytes ? reader.read("", source) : bytes.error(); !read)
      return fail(read.error().message);
  }
  if (const consumer::ReadOutcome outcome = reader.finish(); !outcome.damage.empty())
    return fail(outcome.damage.front().cause);
  HttpResponse response{.content_type = "application/octet-stream",
                        .headers = {{"Content-Disposition", R"(attachment; filename="profile.pb.gz")"}}};
  exporter->write([&](std::string_view part) {
    response.body += part;
    return true;
  });
  return response;
} catch (const std::bad_alloc&) {
  return HttpResponse::text(503, "The recorder has too little memory for this profile.");
}

}  // namespace nfr::jfr
