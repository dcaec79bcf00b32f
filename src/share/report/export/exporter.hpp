#pragma once

#include "report/call_profile.hpp"
#include "report/recording_info.hpp"
#include "report/text_sink.hpp"

namespace nfr::report {

// Turns a recording's samples into another tool's format.
class Exporter {
 public:
  virtual ~Exporter() = default;
  // As a consumer::ChunkVisitor.
  virtual Result<consumer::Merge> read(const consumer::Chunk& chunk) = 0;
  virtual const Profile& profile() const = 0;
  virtual void write(const TextSink& sink) = 0;
};

std::unique_ptr<Exporter> make_collapsed_exporter(ProfileRequest request);
std::unique_ptr<Exporter> make_pprof_exporter(ProfileRequest request);
std::unique_ptr<Exporter> make_speedscope_exporter(ProfileRequest request);
std::unique_ptr<Exporter> make_trace_exporter(ProfileRequest request);

// For the formats that keep each sample, and when it was taken.
class TimelineExporter : public Exporter {
 public:
  explicit TimelineExporter(ProfileRequest request)
      : calls_({request.measure, std::move(request.filter), Detail::kSamples}) {}

  Result<consumer::Merge> read(const consumer::Chunk& chunk) override {
    return consumer::both(consumer::visitor_of(calls_), consumer::visitor_of(circumstances_))(chunk);
  }
  const Profile& profile() const final { return calls_.profile; }

 protected:
  CallProfile& calls() { return calls_; }
  const RecordingInfo& circumstances() const { return circumstances_; }

 private:
  CallProfile calls_;
  RecordingInfo circumstances_;
};

// With the feature zlib. Without it, gives `data` as it is.
std::string gzip_if_possible(std::string_view data);

}  // namespace nfr::report
