// The message Profile of pprof's profile.proto.

#include <protozero/pbf_writer.hpp>

#include "analysis/saturating.hpp"
#include "report/export/exporter.hpp"
#include "report/totals.hpp"
#include "utilities/text.hpp"

namespace nfr::report {
namespace {

using protozero::pbf_writer;

namespace proto {
enum Profile : uint32_t {
  kSampleType = 1,
  kSample,
  kMapping,
  kLocation,
  kFunction,
  kStringTable,
  kTime = 9,
  kDuration,
  kPeriodType,
  kPeriod,
  kComment
};
enum ValueType : uint32_t { kType = 1, kUnit };
enum Sample : uint32_t { kLocations = 1, kValues, kLabel };
enum Label : uint32_t { kKey = 1, kText };
enum Mapping : uint32_t {
  kId = 1,
  kStart,
  kLimit,
  kFileOffset,
  kFile,
  kBuildId,
  kHasFunctions,
  kHasFiles,
  kHasLines,
  kHasInlined
};
enum Location : uint32_t { kMappingId = 2, kAddress, kLine };
enum Line : uint32_t { kFunctionId = 1, kNumber };
enum Function : uint32_t { kName = 2, kSourceFile = 4 };
}  // namespace proto

class PprofExporter final : public Exporter {
 public:
  explicit PprofExporter(analysis::ProfileRequest request)
      : profile_{{request.measure, std::move(request.filter), analysis::Detail::kAddresses}} {
    string_id("");
  }

  Result<consumer::Merge> read(const consumer::Chunk& chunk) override {
    const auto read_samples = [this](const consumer::Chunk& same) {
      return profile_.read(same, [this](const analysis::ChunkSamples& samples) { add(samples); });
    };
    return consumer::both(read_samples, consumer::visitor_of(recording_info_))(chunk);
  }

  const analysis::Profile& profile() const override { return profile_; }

  void write(const TextSink& sink) override {
    std::string bytes;
    pbf_writer out(bytes);
    write_types(out);
    write_samples(out);
    write_code(out);
    out.add_int64(proto::kTime, recording_info_.start);
    out.add_int64(proto::kDuration, consumer::wrapping_subtract(recording_info_.end, recording_info_.start));
    const std::string losses = describe_losses(profile_);
    for (const std::string_view line : split(losses, "\n")) out.add_int64(proto::kComment, string_id(line));
    for (const std::string* text : strings_) out.add_string(proto::kStringTable, *text);
    sink(gzip_if_possible(bytes));
  }

 private:
  struct Line {
    analysis::FunctionId function;
    uint32_t source;
    uint32_t number;

    auto operator<=>(const Line&) const = default;
  };
  // The inlined calls at one place, innermost first, then what holds them; and its address in the file, or 0.
  using Location = std::pair<std::vector<Line>, uint64_t>;
  // A module's name and its build id.
  using Build = std::pair<std::string, std::string>;
  using Labels = std::array<std::string, 4>;
  static constexpr std::string_view kLabelKeys[] = {"thread", "tid", "process", "pid"};

  struct Amount {
    int64_t count = 0;
    Nanos time = 0;
  };

  // Numbers from 1, in the order of first use.
  template <typename Key>
  static uint32_t number_in(std::map<Key, uint32_t>& numbers, const Key& key) {
    return numbers.try_emplace(key, static_cast<uint32_t>(numbers.size() + 1)).first->second;
  }

  analysis::CallTree::NodeId place(const analysis::ChunkSamples& samples,
                                   const analysis::ChunkSamples::Stack& stack) {
    std::vector<uint32_t> locations;
    Location location;
    for (size_t at = stack.start; at < stack.start + stack.size; at++) {
      const analysis::FrameDetail detail = samples.details[at];
      location.first.push_back({samples.frames[at], detail.source, detail.line});
      if (detail.is_inlined && at + 1 < stack.start + stack.size) continue;
      location.second = samples.addresses[at];
      locations.push_back(number_in(locations_, location));
      location.first.clear();
    }
    return stacks_.place(locations);
  }

  void add(const analysis::ChunkSamples& samples) {
    const auto id_text = [](int64_t id) { return id != 0 ? std::to_string(id) : ""; };
    std::vector<analysis::CallTree::NodeId> leaves;
    std::vector<uint32_t> labels;
    leaves.reserve(samples.stacks.size());
    labels.reserve(samples.threads.size());
    for (const analysis::ChunkSamples::Stack& stack : samples.stacks) leaves.push_back(place(samples, stack));
    for (const analysis::ThreadIdentity& thread : samples.threads)
      labels.push_back(number_in(
          labels_, {thread.name, id_text(thread.id), thread.process_name, id_text(thread.process_id)}));
    for (const analysis::ChunkSamples::Sample& sample : samples.samples) {
      if (sample.count == 0) continue;
      Amount& amount = amounts_[{labels[sample.thread], leaves[sample.stack]}];
      const auto count = static_cast<int64_t>(sample.count);
      amount = {
          analysis::saturating_add(amount.count, count),
          analysis::saturating_add(amount.time, analysis::saturating_multiply(count, samples.interval))};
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

  void write_types(pbf_writer& out) {
    const analysis::MeasureInfo& measure = profile_.measure();
    if (measure.counts_bytes()) return write_type(out, proto::kSampleType, measure.pprof_type, "bytes");
    write_type(out, proto::kSampleType, "samples", "count");
    if (profile_.sampled_time == 0) return;
    for (const proto::Profile field : {proto::kSampleType, proto::kPeriodType})
      write_type(out, field, measure.pprof_type, "nanoseconds");
    out.add_int64(proto::kPeriod, profile_.interval);
  }

  void write_samples(pbf_writer& out) {
    std::vector<const Labels*> labels(labels_.size() + 1);
    for (const auto& [texts, number] : labels_) labels[number] = &texts;
    std::vector<uint32_t> locations;
    for (const auto& [key, amount] : amounts_) {
      pbf_writer sample(out, proto::kSample);
      stacks_.frames_of(key.second, locations);
      sample.add_packed_uint32(proto::kLocations, locations.begin(), locations.end());
      const int64_t values[] = {amount.count, amount.time};
      sample.add_packed_int64(proto::kValues, values, values + (profile_.sampled_time > 0 ? 2 : 1));
      for (size_t i = 0; i < std::size(kLabelKeys); i++) {
        const std::string& text = (*labels[key.first])[i];
        if (text.empty()) continue;
        pbf_writer label(sample, proto::kLabel);
        label.add_int64(proto::kKey, string_id(kLabelKeys[i]));
        label.add_int64(proto::kText, string_id(text));
      }
    }
  }

  Build build_of(const Location& location) const {
    const Line& holder = location.first.back();
    return {profile_.functions[holder.function].module, profile_.sources[holder.source].build_id};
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
      const analysis::Function& holder = profile_.functions[location.first.back().function];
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
    for (const auto& [place, id] : locations_) {
      pbf_writer location(out, proto::kLocation);
      location.add_uint64(proto::kId, id);
      location.add_uint64(proto::kMappingId, mappings[build_of(place)]);
      if (place.second != 0) location.add_uint64(proto::kAddress, address_in_process(place));
      for (const Line& each : place.first) {
        pbf_writer line(location, proto::kLine);
        line.add_uint64(proto::kFunctionId,
                        number_in(functions, {each.function, profile_.sources[each.source].file}));
        line.add_int64(proto::kNumber, each.number);
      }
    }
    for (const auto& [key, id] : functions) {
      pbf_writer function(out, proto::kFunction);
      function.add_uint64(proto::kId, id);
      function.add_int64(proto::kName, string_id(profile_.functions[key.first].name));
      if (!key.second.empty()) function.add_int64(proto::kSourceFile, string_id(key.second));
    }
  }

  // As in the first process that had the module.
  uint64_t address_in_process(const Location& location) const {
    const auto [module, build_id] = build_of(location);
    const analysis::RecordingInfo::Library* library = recording_info_.find_library(module, build_id);
    return location.second + (library != nullptr ? library->bias : 0);
  }

  analysis::Profile profile_;
  analysis::RecordingInfo recording_info_;
  std::map<Location, uint32_t> locations_;
  std::map<Labels, uint32_t> labels_;
  // Of locations.
  analysis::CallTree stacks_;
  // By labels and stack.
  std::map<std::pair<uint32_t, analysis::CallTree::NodeId>, Amount> amounts_;
  std::map<std::string, int64_t> string_ids_;
  std::vector<const std::string*> strings_;
};

}  // namespace

std::unique_ptr<Exporter> make_pprof_exporter(analysis::ProfileRequest request) {
  return std::make_unique<PprofExporter>(std::move(request));
}

}  // namespace nfr::report
