// The message ExportProfilesServiceRequest of OTLP 1.10 and 1.11, in the package v1development.

#include <protozero/pbf_writer.hpp>

#include "report/push/request_writer.hpp"

namespace nfr::report {
namespace {

using protozero::pbf_writer;

namespace otlp {
enum Request : uint32_t { kResourceProfiles = 1, kDictionary };
enum Dictionary : uint32_t { kMappings = 1, kLocations, kFunctions, kLinks, kStrings, kAttributes, kStacks };
enum ResourceProfiles : uint32_t { kResource = 1, kScopeProfiles };
enum Resource : uint32_t { kResourceAttributes = 1 };
enum ScopeProfiles : uint32_t { kScope = 1, kProfiles };
enum Scope : uint32_t { kScopeName = 1, kScopeVersion };
enum Profile : uint32_t {
  kSampleType = 1,
  kSamples,
  kTime,
  kDuration,
  kPeriodType,
  kPeriod,
  kId,
  kProfileAttributes = 11
};
enum ValueType : uint32_t { kType = 1, kUnit };
enum Sample : uint32_t { kStack = 1, kSampleAttributes, kValues = 4 };
enum Stack : uint32_t { kStackLocations = 1 };
enum Mapping : uint32_t { kFile = 4, kMappingAttributes };
enum Location : uint32_t { kMapping = 1, kLines = 3 };
enum Line : uint32_t { kFunction = 1, kNumber };
enum Function : uint32_t { kName = 1, kSourceFile = 3 };
enum KeyValue : uint32_t { kKey = 1, kValue };
enum AnyValue : uint32_t { kText = 1, kInteger = 3 };
}  // namespace otlp

// A text, or else a number.
struct AnyValue {
  std::string text;
  int64_t number = 0;

  bool is_empty() const { return text.empty() && number == 0; }
  void write(pbf_writer& pair) const {
    pbf_writer value(pair, otlp::kValue);
    text.empty() ? value.add_int64(otlp::kInteger, number) : value.add_string(otlp::kText, text);
  }
};

// The tables that all profiles of a request share. Each entry is written when it is first used.
class OtlpDictionary {
 public:
  explicit OtlpDictionary(const Window& window) : window_(window) {
    // Entry 0 of each table must be there, and be empty.
    for (uint32_t table = otlp::kMappings; table <= otlp::kStacks; table++) out_.add_string(table, "");
  }

  const std::string& bytes() const { return bytes_; }

  uint32_t string(const std::string& text) {
    if (text.empty()) return 0;
    return strings_.of(text, [&](uint32_t) { out_.add_string(otlp::kStrings, text); });
  }

  // Appends its index, unless the value is empty.
  void add_attribute(std::vector<uint32_t>& indices, const std::string& key, const AnyValue& value) {
    if (value.is_empty()) return;
    indices.push_back(attributes_.of(key + '=' + value.text + std::to_string(value.number), [&](uint32_t) {
      const uint32_t name = string(key);
      pbf_writer attribute(out_, otlp::kAttributes);
      attribute.add_uint32(otlp::kKey, name);
      value.write(attribute);
    }));
  }

  uint32_t stack(const Window::Row& row) {
    return stacks_.of(row.start, [&](uint32_t) {
      indices_.clear();
      for (const uint32_t place : window_.locations_of(row)) indices_.push_back(location(place));
      pbf_writer(out_, otlp::kStacks)
          .add_packed_uint32(otlp::kStackLocations, indices_.begin(), indices_.end());
    });
  }

 private:
  uint32_t mapping(uint32_t place) {
    return mappings_.of(place, [&](uint32_t) {
      const uint32_t file = string(window_.mappings[place].file);
      std::vector<uint32_t> attributes;
      add_attribute(attributes, "process.executable.build_id.gnu", {window_.mappings[place].build_id});
      pbf_writer entry(out_, otlp::kMappings);
      entry.add_uint32(otlp::kFile, file);
      entry.add_packed_uint32(otlp::kMappingAttributes, attributes.begin(), attributes.end());
    });
  }

  uint32_t function(uint32_t place) {
    return functions_.of(place, [&](uint32_t) {
      const std::array texts{string(window_.functions[place].name), string(window_.functions[place].file)};
      pbf_writer entry(out_, otlp::kFunctions);
      entry.add_uint32(otlp::kName, texts[0]);
      if (texts[1] != 0) entry.add_uint32(otlp::kSourceFile, texts[1]);
    });
  }

  uint32_t location(uint32_t place) {
    return locations_.of(place, [&](uint32_t) {
      const Window::Location& known = window_.locations[place];
      const std::array indices{mapping(known.mapping), function(known.function)};
      pbf_writer entry(out_, otlp::kLocations);
      entry.add_uint32(otlp::kMapping, indices[0]);
      pbf_writer line(entry, otlp::kLines);
      line.add_uint32(otlp::kFunction, indices[1]);
      if (known.line != 0) line.add_int64(otlp::kNumber, known.line);
    });
  }

  const Window& window_;
  std::string bytes_;
  pbf_writer out_{bytes_};
  Numbering<std::string> strings_;
  Numbering<std::string> attributes_;
  Numbering<uint64_t> mappings_;
  Numbering<uint64_t> functions_;
  Numbering<uint64_t> locations_;
  Numbering<uint64_t> stacks_;
  std::vector<uint32_t> indices_;
};

class OtlpWriter final : public RequestWriter {
 public:
  OtlpWriter(const Window& window, const Sender& sender)
      : window_(window), sender_(sender), dictionary_(window) {}

  // A profile has one type. Pyroscope takes CPU time only as samples, which it multiplies by the period.
  void begin_profile(const Profile& profile) override {
    counts_samples_ = analysis::info_of(profile.series.measure).counts_samples();
    const ValueNames names = value_names_of(profile.series.measure);
    pbf_writer out(open_);
    write_type(out, otlp::kSampleType, counts_samples_ ? names.count : names.amount,
               counts_samples_ ? "count" : names.unit);
    write_type(out, otlp::kPeriodType, names.period, names.period_unit);
    out.add_int64(otlp::kPeriod, std::max<Nanos>(profile.series.interval, 1));
    out.add_fixed64(otlp::kTime, static_cast<uint64_t>(profile.start));
    out.add_uint64(otlp::kDuration, static_cast<uint64_t>(window_.duration));
    out.add_bytes(otlp::kId, profile.id);
    std::vector<uint32_t> attributes;
    dictionary_.add_attribute(attributes, "nfr.losses", {window_.losses});
    out.add_packed_uint32(otlp::kProfileAttributes, attributes.begin(), attributes.end());
  }

  void add(const Window::Row& row) override {
    std::vector<uint32_t> attributes;
    dictionary_.add_attribute(attributes, "thread.name", {window_.threads[row.thread].name});
    dictionary_.add_attribute(attributes, "thread.id", {"", window_.threads[row.thread].id});
    const std::array values{counts_samples_ ? row.count : row.amount};
    pbf_writer out(open_);
    pbf_writer sample(out, otlp::kSamples);
    sample.add_uint32(otlp::kStack, dictionary_.stack(row));
    sample.add_packed_uint32(otlp::kSampleAttributes, attributes.begin(), attributes.end());
    sample.add_packed_int64(otlp::kValues, values.begin(), values.end());
  }

  void end_profile(const Profile& profile) override {
    pbf_writer request(body_);
    pbf_writer resource_profiles(request, otlp::kResourceProfiles);
    write_resource(pbf_writer(resource_profiles, otlp::kResource), profile.series);
    pbf_writer scope_profiles(resource_profiles, otlp::kScopeProfiles);
    {
      pbf_writer scope(scope_profiles, otlp::kScope);
      scope.add_string(otlp::kScopeName, "nfr");
      scope.add_string(otlp::kScopeVersion, NFR_VERSION);
    }
    scope_profiles.add_message(otlp::kProfiles, std::exchange(open_, {}));
  }

  size_t size() const override { return body_.size() + open_.size() + dictionary_.bytes().size(); }

  std::string finish() override {
    pbf_writer(body_).add_message(otlp::kDictionary, dictionary_.bytes());
    return std::move(body_);
  }

 private:
  void write_type(pbf_writer& out, otlp::Profile field, const std::string& type, const std::string& unit) {
    pbf_writer value(out, field);
    value.add_uint32(otlp::kType, dictionary_.string(type));
    value.add_uint32(otlp::kUnit, dictionary_.string(unit));
  }

  void write_resource(pbf_writer resource, const Window::Series& series) const {
    std::map<std::string, AnyValue> attributes{
        {"service.name", {sender_.service_of(series)}},   {"host.name", {sender_.host}},
        {"process.executable.name", {series.program}},    {"process.pid", {"", series.process_id}},
        {"container.id", {series.placement.container()}}, {"k8s.pod.name", {series.placement.pod_name}},
        {"k8s.pod.uid", {series.placement.pod_uid()}},    {"systemd.unit", {series.placement.unit()}}};
    for (const auto& [key, text] : sender_.labels) attributes[key] = {text};
    for (const auto& [key, value] : attributes) {
      if (value.is_empty()) continue;
      pbf_writer pair(resource, otlp::kResourceAttributes);
      pair.add_string(otlp::kKey, key);
      value.write(pair);
    }
  }

  const Window& window_;
  const Sender& sender_;
  OtlpDictionary dictionary_;
  bool counts_samples_ = false;
  // The profile.
  std::string open_;
  std::string body_;
};

}  // namespace

std::unique_ptr<RequestWriter> make_otlp_writer(const Window& window, const Sender& sender) {
  return std::make_unique<OtlpWriter>(window, sender);
}

}  // namespace nfr::report
