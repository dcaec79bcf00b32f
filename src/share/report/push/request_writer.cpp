#include "report/push/request_writer.hpp"

#include <algorithm>

#include "utilities/varint.hpp"

namespace nfr::report {

std::string Sender::service_of(const Window::Series& series) const {
  if (!service.empty()) return service;
  // What runs under user@1000.service is in a unit below it.
  if (const std::string unit = series.placement.unit(); unit.ends_with(".service"))
    return unit.substr(0, unit.rfind('.'));
  return series.program.empty() ? "unknown_service" : series.program;
}

// Those of Go's profiles, where Go has the like, since servers know them.
ValueNames value_names_of(analysis::Measure measure) {
  using enum analysis::Measure;
  switch (measure) {
    case kCpu: return {"samples", "cpu", "nanoseconds", "cpu", "nanoseconds", "process_cpu"};
    case kWall: return {"samples", "wall", "nanoseconds", "wall", "nanoseconds", "wall"};
    case kAllocation: return {"alloc_objects", "alloc_space", "bytes", "space", "bytes", "memory"};
    case kLive: return {"inuse_objects", "inuse_space", "bytes", "space", "bytes", "memory"};
    case kLocks: return {"contentions", "delay", "nanoseconds", "contentions", "count", "mutex"};
    case kIo: return {"calls", "io_time", "nanoseconds", "calls", "count", "io"};
    default: break;
  }
  std::string name(analysis::info_of(measure).name);
  std::ranges::replace(name, '-', '_');
  return {"samples", name, "count", name, "count", name};
}

std::vector<RequestBody> split_into_requests(const Window& window, const Sender& sender,
                                             MakeRequestWriter make) {
  std::vector<RequestBody> requests;
  std::unique_ptr<RequestWriter> writer;
  const auto end_request = [&] {
    const size_t size = writer->size();
    requests.push_back({std::exchange(writer, nullptr)->finish(), size});
  };
  uint64_t profiles = 0;
  // Pyroscope takes two profiles of one series and millisecond for copies. Series may share their labels.
  std::map<std::pair<analysis::Measure, std::string_view>, Nanos> offsets;
  for (const Window::Series& series : window.series) {
    Nanos& offset = offsets[{series.measure, series.program}];
    for (size_t next = 0; next < series.rows.size(); offset += kMillisecond) {
      RequestWriter::Profile profile{series, window.start + offset};
      put_big_endian(profile.id, sender.nonce + profiles++, 8);
      put_big_endian(profile.id, static_cast<uint64_t>(window.start), 8);
      if (writer == nullptr) writer = make(window, sender);
      writer->begin_profile(profile);
      const size_t end = std::min(next + kRowsInProfile, series.rows.size());
      do {
        writer->add(series.rows[next++]);
      } while (next < end && writer->size() < kRequestSize);
      writer->end_profile(profile);
      if (writer->size() >= kRequestSize) end_request();
    }
  }
  if (writer != nullptr) end_request();
  return requests;
}

}  // namespace nfr::report
