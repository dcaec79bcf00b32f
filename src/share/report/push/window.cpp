#include "report/push/window.hpp"

#include "analysis/profile.hpp"
#include "analysis/selection.hpp"
#include "report/totals.hpp"
#include "utilities/hash_map.hpp"
#include "utilities/text.hpp"

namespace nfr::report {
namespace {

// Adds one measure of a chunk to a window.
class MeasureReader {
 public:
  MeasureReader(Window& window, const analysis::MeasureInfo& measure, bool keeps_threads_apart)
      : window_(window), keeps_threads_apart_(keeps_threads_apart) {
    profile_.request.measure = measure.measure;
    // Only the last tells the number of blocks.
    profile_.request.detail =
        measure.counts_bytes() ? analysis::Detail::kAddresses : analysis::Detail::kSamples;
    // A snapshot from before the chunk has part of its rows in the chunk before.
    if (measure.measure == analysis::Measure::kLive)
      profile_.request.filter.begin = {window.start + window.duration / 2};
  }

  Status read(const consumer::Chunk& chunk) {
    const analysis::SampleVisitor sink = [this](const analysis::ChunkSamples& samples) { add(samples); };
    const Result<consumer::Merge> merge = profile_.read(chunk, sink);
    if (Status merged = merge ? (*merge)() : merge.error(); !merged) return merged;
    profile_.finish(sink);
    if (window_.losses.empty() && has_notable_losses(profile_))
      window_.losses = text_for_server(join(split(describe_losses(profile_), "\n"), " "));
    return {};
  }

 private:
  // Where a thread's samples go.
  struct Destination {
    size_t series = 0;
    uint32_t thread = 0;
  };

  // The place of the key's entry in `table`, to which `make` adds it if it is new.
  template <typename Places, typename Table, typename Make>
  static uint32_t place_in(Places& places, const typename Places::key_type& key, Table& table, Make make) {
    const auto [entry, is_new] = places.try_emplace(key, static_cast<uint32_t>(table.size()));
    const uint32_t place = entry->second;
    if (is_new) table.push_back(make());
    return place;
  }

  uint32_t location_of(analysis::FunctionId id, analysis::FrameDetail detail) {
    const uint64_t code = uint64_t{id} << 32 | detail.source;
    const uint32_t line = detail.line;
    return place_in(locations_, {code, line}, window_.locations, [&] {
      const analysis::Function& function = profile_.functions[id];
      const analysis::FrameSource& source = profile_.sources[detail.source];
      const uint32_t mapping = place_in(mappings_, {function.module, source.build_id}, window_.mappings, [&] {
        return Window::Mapping{text_for_server(function.module), text_for_server(source.build_id)};
      });
      const uint32_t named = place_in(functions_, code, window_.functions, [&] {
        return Window::Function{text_for_server(function.name), text_for_server(source.file)};
      });
      return Window::Location{mapping, named, line};
    });
  }

  Window::Row row_of(const analysis::ChunkSamples& samples, const analysis::ChunkSamples::Stack& stack) {
    const size_t start = window_.frames.size();
    const size_t kept = stack.size > Window::kMaxFrames ? Window::kMaxFrames - 1 : stack.size;
    for (size_t at = stack.start; at < stack.start + kept; at++)
      window_.frames.push_back(location_of(samples.frames[at], samples.details[at]));
    if (kept < stack.size) window_.frames.push_back(location_of(analysis::FunctionTable::kTruncated, {}));
    return {start, window_.frames.size() - start};
  }

  Destination destination_of(const analysis::ThreadIdentity& thread, Nanos interval) {
    const int64_t process = keeps_threads_apart_ ? thread.process_id : 0;
    const Placement& place = thread.placement;
    Destination to{
        place_in(series_, {thread.process_name, place.control_group, process}, window_.series, [&] {
          return Window::Series{profile_.request.measure,
                                text_for_server(thread.process_name),
                                {text_for_server(place.control_group), text_for_server(place.pod_name)},
                                process,
                                interval};
        })};
    // A snapshot of the heap is of a whole process.
    if (keeps_threads_apart_ && profile_.request.measure != analysis::Measure::kLive) {
      to.thread = static_cast<uint32_t>(window_.threads.size());
      window_.threads.push_back({text_for_server(thread.name), thread.id});
    }
    return to;
  }

  void add(const analysis::ChunkSamples& samples) {
    std::vector<Destination> destinations;
    destinations.reserve(samples.threads.size());
    for (const analysis::ThreadIdentity& thread : samples.threads)
      destinations.push_back(destination_of(thread, samples.interval));
    std::vector<Window::Row> stacks(samples.stacks.size());
    HashMap<std::pair<uint64_t, uint64_t>, uint32_t> rows;
    // The part of a block that rounding has left goes to the next sample.
    double blocks = 0.5;
    for (size_t at = 0; at < samples.samples.size(); at++) {
      const analysis::ChunkSamples::Sample& sample = samples.samples[at];
      if (sample.count == 0) continue;
      const Destination& to = destinations[sample.thread];
      std::vector<Window::Row>& table = window_.series[to.series].rows;
      if (stacks[sample.stack].size == 0)
        stacks[sample.stack] = row_of(samples, samples.stacks[sample.stack]);
      Window::Row& row = table[place_in(rows, {to.series, uint64_t{to.thread} << 32 | sample.stack}, table,
                                        [&] { return stacks[sample.stack]; })];
      row.thread = to.thread;
      const auto count = static_cast<int64_t>(sample.count);
      if (profile_.measure().counts_samples()) {
        row.count += count;
        row.amount += count * samples.interval;
        continue;
      }
      blocks += samples.blocks.empty() ? 1 : samples.blocks[at];
      const int64_t whole = consumer::to_integer(blocks);
      blocks -= static_cast<double>(whole);
      row.count += whole;
      row.amount += count;
    }
  }

  Window& window_;
  const bool keeps_threads_apart_;
  analysis::Profile profile_;
  HashMap<std::pair<uint64_t, uint64_t>, uint32_t> locations_;
  HashMap<uint64_t, uint32_t> functions_;
  std::map<std::pair<std::string, std::string>, uint32_t> mappings_;
  std::map<std::tuple<std::string, std::string, int64_t>, uint32_t> series_;
};

}  // namespace

std::string text_for_server(std::string_view text) {
  std::string valid = printable(text.substr(0, Window::kMaxText));
  if (valid.size() <= Window::kMaxText) return valid;
  size_t end = Window::kMaxText;
  while ((static_cast<uint8_t>(valid[end]) & 0xc0) == 0x80) end--;
  return valid.substr(0, end);
}

Result<Window> read_window(ByteSpan chunk, bool keeps_threads_apart) {
  Window window;
  const auto read = [&](const consumer::Chunk& opened) -> Status {
    window.start = opened.header().start_since_epoch;
    window.duration = opened.header().duration;
    for (const analysis::MeasureInfo& measure : analysis::kMeasures) {
      if (analysis::choose_types(opened, measure.events).empty()) continue;
      if (Status added = MeasureReader(window, measure, keeps_threads_apart).read(opened); !added)
        return added;
    }
    return {};
  };
  const Result<consumer::ReadOutcome> outcome = consumer::read_recording(chunk, consumer::in_order(read));
  if (!outcome) return outcome.error();
  if (!outcome->damage.empty()) return Error{outcome->damage.front().cause};
  std::erase_if(window.series, [](const Window::Series& series) { return series.rows.empty(); });
  return window;
}

}  // namespace nfr::report
