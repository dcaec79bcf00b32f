// The message PushRequest of Pyroscope's push.v1: labels, and a gzipped pprof for each set of them.

#include <protozero/pbf_writer.hpp>

#include "report/export/exporter.hpp"
#include "report/export/pprof_fields.hpp"
#include "report/push/request_writer.hpp"
#include "utilities/text.hpp"

namespace nfr::report {
namespace {

using protozero::pbf_writer;

// One profile. Each entry of a table is written when it is first used, so the size is always known.
class WindowPprof {
 public:
  WindowPprof(const Window& window, const RequestWriter::Profile& profile) : window_(window) {
    out_.add_string(proto::kStringTable, "");
    const ValueNames names = value_names_of(profile.series.measure);
    write_type(proto::kSampleType, names.count, "count");
    write_type(proto::kSampleType, names.amount, names.unit);
    write_type(proto::kPeriodType, names.period, names.period_unit);
    out_.add_int64(proto::kPeriod, std::max<Nanos>(profile.series.interval, 1));
    out_.add_int64(proto::kTime, profile.start);
    out_.add_int64(proto::kDuration, window.duration);
    if (!window.losses.empty()) out_.add_int64(proto::kComment, string_id(window.losses));
  }

  void add(const Window::Row& row) {
    ids_.clear();
    for (const uint32_t location : window_.locations_of(row)) ids_.push_back(location_id(location));
    const Window::Thread& thread = window_.threads[row.thread];
    std::vector<std::pair<uint32_t, uint32_t>> labels;
    if (!thread.name.empty()) labels.push_back({string_id("thread"), string_id(thread.name)});
    if (thread.id != 0) labels.push_back({string_id("tid"), string_id(std::to_string(thread.id))});
    const std::array values{row.count, row.amount};
    pbf_writer sample(out_, proto::kSample);
    sample.add_packed_uint32(proto::kLocations, ids_.begin(), ids_.end());
    sample.add_packed_int64(proto::kValues, values.begin(), values.end());
    for (const auto& [key, text] : labels) {
      pbf_writer label(sample, proto::kLabel);
      label.add_int64(proto::kKey, key);
      label.add_int64(proto::kText, text);
    }
  }

  const std::string& bytes() const { return bytes_; }

 private:
  uint32_t string_id(const std::string& text) {
    if (text.empty()) return 0;
    return strings_.of(text, [&](uint32_t) { out_.add_string(proto::kStringTable, text); });
  }

  void write_type(proto::Profile field, const std::string& type, const std::string& unit) {
    const std::array ids{string_id(type), string_id(unit)};
    pbf_writer value(out_, field);
    value.add_int64(proto::kType, ids[0]);
    value.add_int64(proto::kUnit, ids[1]);
  }

  uint32_t mapping_id(uint32_t place) {
    return mappings_.of(place, [&](uint32_t id) {
      const std::array texts{string_id(window_.mappings[place].file),
                             string_id(window_.mappings[place].build_id)};
      pbf_writer mapping(out_, proto::kMapping);
      mapping.add_uint64(proto::kId, id);
      mapping.add_int64(proto::kFile, texts[0]);
      mapping.add_int64(proto::kBuildId, texts[1]);
      // Or the server would try to name the frames again.
      mapping.add_bool(proto::kHasFunctions, true);
    });
  }

  uint32_t function_id(uint32_t place) {
    return functions_.of(place, [&](uint32_t id) {
      const std::array texts{string_id(window_.functions[place].name),
                             string_id(window_.functions[place].file)};
      pbf_writer function(out_, proto::kFunction);
      function.add_uint64(proto::kId, id);
      function.add_int64(proto::kName, texts[0]);
      if (texts[1] != 0) function.add_int64(proto::kSourceFile, texts[1]);
    });
  }

  uint32_t location_id(uint32_t place) {
    return locations_.of(place, [&](uint32_t id) {
      const Window::Location& known = window_.locations[place];
      const std::array ids{mapping_id(known.mapping), function_id(known.function)};
      pbf_writer location(out_, proto::kLocation);
      location.add_uint64(proto::kId, id);
      location.add_uint64(proto::kMappingId, ids[0]);
      pbf_writer line(location, proto::kLine);
      line.add_uint64(proto::kFunctionId, ids[1]);
      if (known.line != 0) line.add_int64(proto::kNumber, known.line);
    });
  }

  const Window& window_;
  std::string bytes_;
  pbf_writer out_{bytes_};
  Numbering<std::string> strings_;
  Numbering<uint64_t> mappings_;
  Numbering<uint64_t> functions_;
  Numbering<uint64_t> locations_;
  std::vector<uint32_t> ids_;
};

class PyroscopeWriter final : public RequestWriter {
 public:
  PyroscopeWriter(const Window& window, const Sender& sender) : window_(window), sender_(sender) {}

  void begin_profile(const Profile& profile) override { open_.emplace(window_, profile); }
  void add(const Window::Row& row) override { open_->add(row); }

  void end_profile(const Profile& profile) override {
    enum Field : uint32_t { kSeries = 1, kLabels = 1, kSamples, kName = 1, kValue, kPprof = 1, kId };
    pbf_writer request(body_);
    pbf_writer series(request, kSeries);
    for (const auto& [name, value] : labels_of(profile.series)) {
      pbf_writer label(series, kLabels);
      label.add_string(kName, name);
      label.add_string(kValue, value);
      closed_size_ += name.size() + value.size();
    }
    std::string uuid = to_hex(as_bytes(profile.id));
    for (const size_t dash : {8U, 13U, 18U, 23U}) uuid.insert(dash, 1, '-');
    pbf_writer sample(series, kSamples);
    sample.add_bytes(kPprof, gzip_if_possible(open_->bytes(), Effort::kLeast));
    sample.add_string(kId, uuid);
    closed_size_ += open_->bytes().size();
    open_.reset();
  }

  size_t size() const override { return closed_size_ + (open_ ? open_->bytes().size() : 0); }
  std::string finish() override { return std::move(body_); }

 private:
  std::map<std::string, std::string> labels_of(const Window::Series& series) const {
    std::map<std::string, std::string> labels = sender_.labels;
    labels.insert({{"__name__", value_names_of(series.measure).family},
                   {"service_name", sender_.service_of(series)},
                   {"node", sender_.host},
                   {"process", series.program},
                   {"pid", series.process_id != 0 ? std::to_string(series.process_id) : ""},
                   {"container", series.placement.container()},
                   {"pod", series.placement.pod()},
                   {"systemd_unit", series.placement.unit()}});
    // Or the server takes them for running totals, as Go's are.
    if (series.measure == analysis::Measure::kAllocation) labels["__delta__"] = "false";
    std::erase_if(labels, [](const auto& label) { return label.second.empty(); });
    return labels;
  }

  const Window& window_;
  const Sender& sender_;
  std::optional<WindowPprof> open_;
  std::string body_;
  size_t closed_size_ = 0;
};

}  // namespace

std::unique_ptr<RequestWriter> make_pyroscope_writer(const Window& window, const Sender& sender) {
  return std::make_unique<PyroscopeWriter>(window, sender);
}

}  // namespace nfr::report
