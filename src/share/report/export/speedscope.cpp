// A "sampled" profile for each thread, with the samples in the order of time.

#include "report/export/exporter.hpp"
#include "report/json.hpp"

namespace nfr::report {
namespace {

class SpeedscopeExporter final : public TimelineExporter {
 public:
  using TimelineExporter::TimelineExporter;

  void write(const TextSink& sink) override {
    calls().finish();
    json_.open('{').member("$schema", "https://www.speedscope.app/file-format-schema.json");
    json_.member("exporter", "nfr " NFR_VERSION).member("name", recording_info().command);
    json_.key("shared").open('{').key("frames").open('[');
    for (analysis::FunctionId id = 0; id < profile().functions.size(); id++) {
      const analysis::Function& function = profile().functions[id];
      json_.open('{').member("name", function.name);
      if (!function.module.empty()) json_.member("file", function.module);
      json_.close('}');
    }
    json_.close(']').close('}').key("profiles").open('[');
    const std::vector<std::span<const analysis::CallProfile::Sample>> threads = calls().samples_by_thread();
    size_t busiest = 0;
    for (size_t thread = 0; thread < threads.size(); thread++) {
      if (!write_thread(calls().threads[thread], threads[thread], sink)) return;
      if (threads[thread].size() > threads[busiest].size()) busiest = thread;
    }
    json_.close(']').member("activeProfileIndex", busiest).close('}');
    sink(text_ += '\n');
  }

 private:
  bool write_thread(const analysis::ThreadIdentity& thread,
                    std::span<const analysis::CallProfile::Sample> samples, const TextSink& sink) {
    const bool is_timed = profile().sampled_time > 0 && !profile().interval_varies;
    const analysis::MeasureInfo& measure = profile().measure();
    const char* unit = measure.counts_bytes()                                                  ? "bytes"
                       : is_timed || measure.unit == analysis::MeasureInfo::Unit::kNanoseconds ? "nanoseconds"
                                                                                               : "none";
    json_.open('{').member("type", "sampled").member("name", thread.label()).member("unit", unit);
    json_.key("samples").open('[');
    std::vector<uint64_t> weights;
    std::vector<analysis::FunctionId> frames;
    uint64_t total = 0;
    analysis::CallTree::NodeId last = analysis::CallTree::kRoot;
    for (const analysis::CallProfile::Sample& sample : samples) {
      if (sample.count == 0) continue;
      if (std::exchange(last, sample.stack) != sample.stack) {
        calls().calls.frames_of(sample.stack, frames);
        std::reverse(frames.begin(), frames.end());
        json_.array(frames);
        weights.push_back(0);
        if (!drain(text_, sink)) return false;
      }
      const uint64_t weight = sample.count * (is_timed ? static_cast<uint64_t>(profile().interval) : 1);
      weights.back() += weight;
      total += weight;
    }
    json_.close(']')
        .key("weights")
        .array(weights)
        .member("startValue", 0)
        .member("endValue", total)
        .close('}');
    return true;
  }

  std::string text_;
  Json json_{text_};
};

}  // namespace

std::unique_ptr<Exporter> make_speedscope_exporter(const analysis::ProfileRequest& request) {
  return std::make_unique<SpeedscopeExporter>(request);
}

}  // namespace nfr::report
