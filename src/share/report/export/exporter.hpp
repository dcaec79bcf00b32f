#pragma once

#include "analysis/call_profile.hpp"
#include "analysis/recording_info.hpp"
#include "report/text_sink.hpp"

namespace nfr::report {

// Turns a recording's samples into another tool's format.
class Exporter {
 public:
  virtual ~Exporter() = default;
  // As a consumer::ChunkVisitor.
  virtual Result<consumer::Merge> read(const consumer::Chunk& chunk) = 0;
  virtual const analysis::Profile& profile() const = 0;
  // Call it once.
  virtual void write(const TextSink& sink) = 0;
  // After that: the detail that it has given up to keep the file small, in a sentence each.
  virtual std::vector<std::string> omissions() const { return {}; }
};

std::unique_ptr<Exporter> make_collapsed_exporter(const analysis::ProfileRequest& request);
std::unique_ptr<Exporter> make_pprof_exporter(const analysis::ProfileRequest& request);
// A heap profile then has what was allocated or what is live, not both.
std::unique_ptr<Exporter> make_narrow_pprof_exporter(const analysis::ProfileRequest& request);
std::unique_ptr<Exporter> make_speedscope_exporter(const analysis::ProfileRequest& request);
std::unique_ptr<Exporter> make_trace_exporter(const analysis::ProfileRequest& request);

// For the formats that keep each sample, and when it was taken.
class TimelineExporter : public Exporter {
 public:
  explicit TimelineExporter(const analysis::ProfileRequest& request,
                            analysis::CallProfile::Size size = analysis::CallProfile::Size::kExact)
      : calls_(request.with(analysis::Detail::kSamples), size) {}

  Result<consumer::Merge> read(const consumer::Chunk& chunk) override {
    return consumer::both(consumer::visitor_of(calls_), consumer::visitor_of(recording_info_))(chunk);
  }
  const analysis::Profile& profile() const final { return calls_.profile; }

 protected:
  analysis::CallProfile& calls() { return calls_; }
  const analysis::RecordingInfo& recording_info() const { return recording_info_; }

 private:
  analysis::CallProfile calls_;
  analysis::RecordingInfo recording_info_;
};

enum class Effort : uint8_t { kUsual, kLeast };

// With the feature zlib. Without it, gives `data` as it is.
std::string gzip_if_possible(std::string_view data, Effort effort = Effort::kUsual);

}  // namespace nfr::report
