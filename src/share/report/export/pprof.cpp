// The message Profile of pprof's profile.proto.

#include <protozero/pbf_writer.hpp>

#include "analysis/saturating.hpp"
#include "report/export/exporter.hpp"
#include "report/export/pprof_fields.hpp"
#include "report/totals.hpp"
#include "utilities/text.hpp"

namespace nfr::report {
namespace {

using protozero::pbf_writer;

class PprofExporter final : public Exporter {
 public:
  PprofExporter(const analysis::ProfileRequest& request, bool adds_other_measure) {
    string_id("");
    profiles_.push_back({request.with(analysis::Detail::kAddresses)});
    // pprof's heap profiles have both what was allocated and what is live.
    analysis::ProfileRequest other = profile().request;
    other.measure = request.measure == analysis::Measure::kLive ? analysis::Measure::kAllocation
                                                                : analysis::Measure::kLive;
    if (adds_other_measure && profile().measure().counts_bytes() && other.check())
      profiles_.push_back({other});
  }

  Result<consumer::Merge> read(const consumer::Chunk& chunk) override {
    consumer::ChunkVisitor visit = consumer::visitor_of(recording_info_);
    for (analysis::Profile& each : profiles_) {
      visit = consumer::both(
          visit, [this, &each](const consumer::Chunk& same) { return each.read(same, sink_of(each)); });
    }
    return visit(chunk);
  }

  const analysis::Profile& profile() const override { return profiles_.front(); }

  void write(const TextSink& sink) override {
    for (analysis::Profile& each : profiles_) each.finish(sink_of(each));
    std::string bytes;
    pbf_writer out(bytes);
    const std::vector<Column> columns = choose_columns();
    write_types(out, columns);
    write_samples(out, columns);
    write_code(out);
    const analysis::Coverage& coverage = profile().coverage;
    out.add_int64(proto::kTime, std::min(coverage.from, coverage.end));
    out.add_int64(proto::kDuration, coverage.length());
    const std::string losses = describe_losses(profile());
    for (const std::string_view line : split(losses, "\n")) out.add_int64(proto::kComment, string_id(line));
    for (const std::string* text : strings_) out.add_string(proto::kStringTable, *text);
    sink(gzip_if_possible(bytes));
  }

 private:
  struct Line {
    analysis::FunctionId function;
    uint32_t source;
    uint32_t number;

    // NOLINTNEXTLINE(modernize-use-nullptr): it mistakes the 0 that the compiler compares with.
    auto operator<=>(const Line&) const = default;
  };
  // The inlined calls at one place, innermost first, then what holds them; and its address in the file, or 0.
  using Location = std::pair<std::vector<Line>, uint64_t>;
  // A module's name and its build id.
  using Build = std::pair<std::string, std::string>;
  using Labels = std::array<std::string, 8>;
  static constexpr std::string_view kLabelKeys[] = {"thread", "tid",       "process", "pid",
                                                    "cgroup", "container", "pod",     "unit"};

  // What a stack has of one measure.
  struct Amount {
    int64_t count = 0;
    Nanos time = 0;
    int64_t events = 0;
    double blocks = 0;
  };
  // By the place of the profile.
  using Amounts = std::array<Amount, 2>;

  struct Column {
    enum Value { kCount, kTime, kEvents, kBlocks };

    std::string_view type;
    std::string_view unit;
    Value value = kCount;
    size_t profile = 0;

    int64_t of(const Amounts& amounts) const {
      const Amount& amount = amounts[profile];
      return std::array{amount.count, amount.time, amount.events,
                        consumer::to_integer(std::round(amount.blocks))}[value];
    }
  };

  template <typename Key>
  static std::vector<const Key*> in_order_of_numbers(const std::map<Key, uint32_t>& numbers) {
    std::vector<const Key*> keys(numbers.size());
    for (const auto& [key, number] : numbers) keys[number - 1] = &key;
    return keys;
  }

  // Numbers from 1, in the order of first use.
  template <typename Key>
  static uint32_t number_in(std::map<Key, uint32_t>& numbers, const Key& key) {
    return numbers.try_emplace(key, static_cast<uint32_t>(numbers.size() + 1)).first->second;
  }

  analysis::SampleVisitor sink_of(const analysis::Profile& profile) {
    return [this, &profile](const analysis::ChunkSamples& samples) { add(profile, samples); };
  }

  analysis::CallTree::NodeId place(const analysis::Profile& from, const analysis::ChunkSamples& samples,
                                   const analysis::ChunkSamples::Stack& stack) {
    analysis::Profile& first = profiles_.front();
    std::vector<uint32_t> locations;
    Location location;
    for (size_t at = stack.start; at < stack.start + stack.size; at++) {
      const analysis::FrameDetail detail = samples.details[at];
      Line line{samples.frames[at], detail.source, detail.line};
      // The first profile's tables name the code of both.
      if (&from != &first)
        line = {first.functions.intern(from.functions[line.function]),
                first.sources.intern(from.sources[line.source]), line.number};
      location.first.push_back(line);
      if (detail.is_inlined && at + 1 < stack.start + stack.size) continue;
      location.second = samples.addresses[at];
      locations.push_back(number_in(locations_, location));
      location.first.clear();
    }
    return stacks_.place(locations);
  }

  void add(const analysis::Profile& from, const analysis::ChunkSamples& samples) {
    const auto id_text = [](int64_t id) { return id != 0 ? std::to_string(id) : ""; };
    std::vector<analysis::CallTree::NodeId> leaves;
    std::vector<uint32_t> labels;
    leaves.reserve(samples.stacks.size());
    labels.reserve(samples.threads.size());
    for (const analysis::ChunkSamples::Stack& stack : samples.stacks)
      leaves.push_back(place(from, samples, stack));
    // A snapshot of the heap is of a whole process.
    const bool has_threads = from.request.measure != analysis::Measure::kLive;
    for (const analysis::ThreadIdentity& thread : samples.threads)
      labels.push_back(number_in(
          labels_, {has_threads ? thread.name : "", id_text(has_threads ? thread.id : 0), thread.process_name,
                    id_text(thread.process_id), thread.placement.control_group, thread.placement.container(),
                    thread.placement.pod(), thread.placement.unit()}));
    for (size_t at = 0; at < samples.samples.size(); at++) {
      const analysis::ChunkSamples::Sample& sample = samples.samples[at];
      if (sample.count == 0) continue;
      Amount& amount = amounts_[{labels[sample.thread], leaves[sample.stack]}][&from == &profile() ? 0 : 1];
      const auto count = static_cast<int64_t>(sample.count);
      amount = {analysis::saturating_add(amount.count, count),
                analysis::saturating_add(amount.time, analysis::saturating_multiply(count, samples.interval)),
                amount.events + 1, amount.blocks + (samples.blocks.empty() ? 0 : samples.blocks[at])};
    }
  }

  // The format wants UTF-8, and pprof prints names to a terminal as they are.
  int64_t string_id(std::string_view text) {
    const auto [entry, is_new] =
        string_ids_.try_emplace(printable(text), static_cast<int64_t>(strings_.size()));
    if (is_new) strings_.push_back(&entry->first);
    return entry->second;
  }

  void write_type(pbf_writer& out, proto::Profile field, std::string_view type, std::string_view unit) {
    pbf_writer value(out, field);
    value.add_int64(proto::kType, string_id(type));
    value.add_int64(proto::kUnit, string_id(unit));
  }

  // They follow from the measure and the kind of recording, so that an empty profile has them too.
  std::vector<Column> choose_columns() const {
    const analysis::MeasureInfo& measure = profile().measure();
    if (measure.counts_samples()) {
      if (profile().interval == 0) return {{"samples", "count"}};
      return {{"samples", "count"}, {measure.pprof_type, "nanoseconds", Column::kTime}};
    }
    if (measure.counts_events())
      return {{"samples", "count", Column::kEvents}, {measure.pprof_type, "count"}};
    if (!measure.counts_bytes())
      return {{"events", "count", Column::kEvents}, {measure.pprof_type, "nanoseconds"}};
    if (!profile().is_own) return {{measure.pprof_type, "bytes"}};
    const size_t live = measure.measure == analysis::Measure::kLive ? 0 : 1;
    std::vector<Column> columns{{"alloc_objects", "count", Column::kBlocks, 1 - live},
                                {"alloc_space", "bytes", Column::kCount, 1 - live},
                                {"inuse_objects", "count", Column::kBlocks, live},
                                {"inuse_space", "bytes", Column::kCount, live}};
    std::erase_if(columns, [&](const Column& column) { return column.profile >= profiles_.size(); });
    return columns;
  }

  void write_types(pbf_writer& out, std::span<const Column> columns) {
    for (const Column& column : columns) write_type(out, proto::kSampleType, column.type, column.unit);
    const analysis::MeasureInfo& measure = profile().measure();
    if (measure.counts_bytes()) out.add_int64(proto::kDefaultSampleType, string_id(measure.pprof_type));
    if (profile().interval == 0) return;
    write_type(out, proto::kPeriodType, measure.pprof_type, "nanoseconds");
    out.add_int64(proto::kPeriod, profile().interval);
  }

  void write_samples(pbf_writer& out, std::span<const Column> columns) {
    const std::vector<const Labels*> labels = in_order_of_numbers(labels_);
    std::vector<uint32_t> locations;
    std::vector<int64_t> values;
    for (const auto& [key, amounts] : amounts_) {
      pbf_writer sample(out, proto::kSample);
      stacks_.frames_of(key.second, locations);
      sample.add_packed_uint32(proto::kLocations, locations.begin(), locations.end());
      values.clear();
      for (const Column& column : columns) values.push_back(column.of(amounts));
      sample.add_packed_int64(proto::kValues, values.begin(), values.end());
      for (size_t i = 0; i < std::size(kLabelKeys); i++) {
        const std::string& text = (*labels[key.first - 1])[i];
        if (text.empty()) continue;
        pbf_writer label(sample, proto::kLabel);
        label.add_int64(proto::kKey, string_id(kLabelKeys[i]));
        label.add_int64(proto::kText, string_id(text));
      }
    }
  }

  Build build_of(const Location& location) const {
    const Line& holder = location.first.back();
    return {profile().functions[holder.function].module, profile().sources[holder.source].build_id};
  }

  void write_mapping(pbf_writer& out, const Build& build, uint32_t id, bool lacks_names) {
    const analysis::RecordingInfo::Library* known = recording_info_.find_library(build.first, build.second);
    const analysis::RecordingInfo::Library library =
        known != nullptr ? *known : analysis::RecordingInfo::Library{build.first, build.second};
    pbf_writer mapping(out, proto::kMapping);
    mapping.add_uint64(proto::kId, id);
    mapping.add_uint64(proto::kStart, library.code_address != 0 ? library.code_address : library.start);
    mapping.add_uint64(proto::kFileOffset, library.code_offset);
    mapping.add_uint64(proto::kLimit, library.end);
    mapping.add_int64(proto::kFile, string_id(library.path));
    mapping.add_int64(proto::kBuildId, string_id(library.build_id));
    // Without these, pprof names the addresses itself if it finds the build.
    for (const proto::Mapping flag :
         {proto::kHasFunctions, proto::kHasFiles, proto::kHasLines, proto::kHasInlined})
      mapping.add_bool(flag, !lacks_names);
  }

  void write_code(pbf_writer& out) {
    std::map<Build, bool> lacks_names;
    for (const auto& [location, id] : locations_) {
      const analysis::Function& holder = profile().functions[location.first.back().function];
      lacks_names[build_of(location)] |= location.second != 0 && offset_in_name(holder.module, holder.name);
    }
    // pprof takes the first for the program.
    const std::string program(
        base_name(recording_info_.command.substr(0, recording_info_.command.find(' '))));
    std::map<Build, uint32_t> mappings;
    for (const bool is_program : {true, false}) {
      for (const auto& [build, lacks] : lacks_names) {
        if ((build.first == program) == is_program)
          write_mapping(out, build, number_in(mappings, build), lacks);
      }
    }
    std::map<std::pair<analysis::FunctionId, std::string_view>, uint32_t> functions;
    // Some readers take an id for a position.
    uint32_t id = 0;
    for (const Location* next : in_order_of_numbers(locations_)) {
      const Location& place = *next;
      pbf_writer location(out, proto::kLocation);
      location.add_uint64(proto::kId, ++id);
      location.add_uint64(proto::kMappingId, mappings[build_of(place)]);
      if (place.second != 0) location.add_uint64(proto::kAddress, address_in_process(place));
      for (const Line& each : place.first) {
        pbf_writer line(location, proto::kLine);
        line.add_uint64(proto::kFunctionId,
                        number_in(functions, {each.function, profile().sources[each.source].file}));
        line.add_int64(proto::kNumber, each.number);
      }
    }
    id = 0;
    for (const auto* key : in_order_of_numbers(functions)) {
      pbf_writer function(out, proto::kFunction);
      function.add_uint64(proto::kId, ++id);
      function.add_int64(proto::kName, string_id(profile().functions[key->first].name));
      if (!key->second.empty()) function.add_int64(proto::kSourceFile, string_id(key->second));
    }
  }

  // As in the first process that had the module.
  uint64_t address_in_process(const Location& location) const {
    const auto [module, build_id] = build_of(location);
    const analysis::RecordingInfo::Library* library = recording_info_.find_library(module, build_id);
    return location.second + (library != nullptr ? library->bias : 0);
  }

  // The one that was asked for, and perhaps the other measure of the heap.
  std::vector<analysis::Profile> profiles_;
  analysis::RecordingInfo recording_info_;
  std::map<Location, uint32_t> locations_;
  std::map<Labels, uint32_t> labels_;
  // Of locations.
  analysis::CallTree stacks_;
  // By labels and stack.
  std::map<std::pair<uint32_t, analysis::CallTree::NodeId>, Amounts> amounts_;
  std::map<std::string, int64_t> string_ids_;
  std::vector<const std::string*> strings_;
};

}  // namespace

std::unique_ptr<Exporter> make_pprof_exporter(const analysis::ProfileRequest& request) {
  return std::make_unique<PprofExporter>(request, true);
}

std::unique_ptr<Exporter> make_narrow_pprof_exporter(const analysis::ProfileRequest& request) {
  return std::make_unique<PprofExporter>(request, false);
}

}  // namespace nfr::report
