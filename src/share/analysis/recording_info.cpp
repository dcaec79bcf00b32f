#include "analysis/recording_info.hpp"

#include "analysis/saturating.hpp"
#include "analysis/well_known.hpp"
#include "utilities/text.hpp"

namespace nfr::analysis {
namespace {

using consumer::Datum;

class InfoReader {
 public:
  InfoReader(const consumer::Chunk& chunk, RecordingInfo& all) : chunk_(chunk), all_(all), namer_(chunk) {}

  void read() {
    constexpr std::pair<std::string_view, Handler> kHandlers[] = {
        {"jdk.JVMInformation", &InfoReader::program},
        {"jdk.OSInformation", &InfoReader::system},
        {"jdk.CPUInformation", &InfoReader::processor},
        {"jdk.PhysicalMemory", &InfoReader::memory},
        {"jdk.ContainerConfiguration", &InfoReader::limits},
        {"jdk.ContainerCPUThrottling", &InfoReader::throttling},
        {"jdk.CPULoad", &InfoReader::load},
        {"jdk.ThreadCPULoad", &InfoReader::thread_load},
        {"nfr.PageFaults", &InfoReader::page_faults},
        {"jdk.ResidentSetSize", &InfoReader::resident},
        {"jdk.NativeLibrary", &InfoReader::library},
        {"nfr.CodeSegment", &InfoReader::code_segment},
        {"jdk.ProcessStart", &InfoReader::process_start},
        {"jdk.ThreadStart", &InfoReader::thread_start},
        {"jdk.ThreadEnd", &InfoReader::thread_end},
        {"jdk.Shutdown", &InfoReader::shutdown},
        {"jdk.DumpReason", &InfoReader::dump},
        {"nfr.Crash", &InfoReader::crash}};
    const consumer::Metadata& metadata = chunk_.metadata();
    std::vector<Handler> handlers(metadata.types().size());
    for (const auto& [name, handler] : kHandlers) {
      if (const consumer::Type* type = metadata.find(name)) handlers[metadata.index_of(*type)] = handler;
    }
    chunk_.for_each_event([&](const consumer::Type& type, ByteSpan body) {
      if (const Handler handler = handlers[metadata.index_of(type)])
        (this->*handler)(Datum(chunk_, type, body));
    });
  }

 private:
  using Handler = void (InfoReader::*)(const Datum&);

  static std::string text(const Datum& event, std::string_view field) {
    return event[field].text(kMaxShownName);
  }
  static Nanos time_of(const Datum& event) { return event["startTime"].time().in_nanos(); }

  // The line that starts with `key`, or else the first.
  static std::string line_of(const std::string& lines, std::string_view key) {
    return std::string(
        trim(value_of_line(lines, key).value_or(std::string_view(lines).substr(0, lines.find('\n')))));
  }

  void program(const Datum& event) {
    all_.command = text(event, "javaArguments");
    all_.process_id = event["pid"].integer();
    if (const Datum start = event["jvmStartTime"])
      all_.program_start = saturating_multiply(std::max<int64_t>(start.integer(), 0), kMillisecond);
    const std::string version = text(event, "jvmVersion");
    all_.recorder = version.substr(0, version.find(" for "));
  }

  void system(const Datum& event) { all_.system = line_of(text(event, "osVersion"), "uname"); }

  void processor(const Datum& event) {
    const std::string description = text(event, "description");
    const std::string_view brand = value_of_line(description, "Brand").value_or("");
    all_.processor =
        brand.empty() ? line_of(text(event, "cpu"), "Brand") : std::string(brand.substr(0, brand.find(',')));
    all_.processors = event["hwThreads"].integer();
  }

  void memory(const Datum& event) { all_.memory = event["totalSize"].integer(); }

  void limits(const Datum& event) {
    const auto quota = static_cast<double>(event["cpuQuota"].integer());
    const auto period = static_cast<double>(event["cpuSlicePeriod"].integer());
    all_.cpu_limit = quota > 0 && period > 0 ? quota / period : 0;
    all_.memory_limit = std::max<int64_t>(event["memoryLimit"].integer(), 0);
  }

  void throttling(const Datum& event) {
    const RecordingInfo::Throttling counts{time_of(event), event["cpuElapsedSlices"].integer(),
                                           event["cpuThrottledSlices"].integer(),
                                           event["cpuThrottledTime"].integer()};
    if (counts.periods >= 0 && counts.throttled_periods >= 0 && counts.throttled >= 0)
      all_.throttling.push_back(counts);
  }

  void load(const Datum& event) {
    const auto share = [](double value) { return value >= 0 ? std::min(value, 1.0) : 0; };
    all_.program_load.push_back({time_of(event), share(event["jvmUser"].real() + event["jvmSystem"].real())});
    all_.machine_load.push_back({time_of(event), share(event["machineTotal"].real())});
  }

  void thread_load(const Datum& event) {
    const double share = event["user"].real() + event["system"].real();
    if (share > 0 && share <= 1 &&
        consumer::wrapping_subtract(time_of(event), all_.origin) < RecordingInfo::kMaxStartup)
      all_.early_thread_loads.push_back({thread_name(event["eventThread"]), {time_of(event), share}});
  }

  void page_faults(const Datum& event) {
    all_.minor_faults.push_back(
        {time_of(event), static_cast<double>(static_cast<uint32_t>(event["minorFaults"].integer()))});
    all_.major_faults.push_back(
        {time_of(event), static_cast<double>(static_cast<uint32_t>(event["majorFaults"].integer()))});
  }

  void resident(const Datum& event) {
    if (const int64_t size = event["size"].integer(); size > 0)
      all_.resident.push_back({time_of(event), static_cast<double>(size)});
  }

  void library(const Datum& event) {
    const RecordingInfo::Library library{
        text(event, "name"), text(event, "buildId"), static_cast<uint64_t>(event["baseAddress"].integer()),
        static_cast<uint64_t>(event["topAddress"].integer()), time_of(event)};
    last_library_ = &all_.libraries.try_emplace({library.path, library.build_id}, library).first->second;
  }

  // It follows the event of its library.
  void code_segment(const Datum& event) {
    const auto address = [&](std::string_view name) { return static_cast<uint64_t>(event[name].integer()); };
    if (last_library_ == nullptr || last_library_->start != address("baseAddress") ||
        last_library_->build_id != text(event, "buildId"))
      return;
    last_library_->bias = address("address") - address("addressInFile");
    last_library_->code_address = address("address");
    last_library_->code_offset = address("offsetInFile");
  }

  void process_start(const Datum& event) {
    if (event["parentPid"]) all_.parents[event["pid"].integer()] = event["parentPid"].integer();
  }

  RecordingInfo::Life& life_of(const Datum& event) {
    const ThreadIdentity thread = namer_.identify(event[thread_field(*event.type())]);
    RecordingInfo::Life& life = all_.lives[thread.key()];
    life.thread = thread;
    return life;
  }

  // A thread that runs another program ends and starts again.
  void thread_start(const Datum& event) {
    RecordingInfo::Life& life = life_of(event);
    life = {life.thread, time_of(event)};
  }
  void thread_end(const Datum& event) { life_of(event).end = time_of(event); }

  void shutdown(const Datum& event) {
    all_.shutdown_reason = text(event, "reason");
    // The first release told of a signal only in the reason.
    all_.was_killed = event.type()->field("signal") != nullptr ? !text(event, "signal").empty()
                                                               : all_.shutdown_reason.starts_with("Killed");
  }
  void dump(const Datum& event) { all_.dump_reason = text(event, "reason"); }

  void crash(const Datum& event) {
    constexpr size_t kMaxKept = 3;
    if (++all_.crash_count > kMaxKept) return;
    RecordingInfo::Crash& crash = all_.crashes.emplace_back();
    crash = {time_of(event), text(event, "signal"), static_cast<uint64_t>(event["address"].integer()),
             namer_.identify(event["eventThread"])};
    StackDecoder decoder(chunk_);
    std::vector<FunctionId> frames;
    std::vector<FrameDetail> details;
    const bool is_truncated =
        decoder.decode(event["stackTrace"].key().value_or(0), frames, &details).value_or(true);
    for (size_t i = 0; i < frames.size(); i++)
      crash.frames.push_back({decoder.functions()[frames[i]], details[i], decoder.source_of(frames[i]).file,
                              decoder.is_hidden(frames[i])});
    if (is_truncated) crash.frames.push_back({decoder.functions()[FunctionTable::kTruncated]});
  }

  const consumer::Chunk& chunk_;
  RecordingInfo& all_;
  const ThreadNamer namer_;
  RecordingInfo::Library* last_library_ = nullptr;
};

}  // namespace

Result<consumer::Merge> RecordingInfo::read(const consumer::Chunk& chunk) {
  return consumer::Merge([this, &chunk] {
    const ChunkHeader& header = chunk.header();
    origin = chunk.outline().recording_start;
    start = std::min(start, header.start_since_epoch);
    end = std::max(end, saturating_add(header.start_since_epoch, std::max<Nanos>(header.duration, 0)));
    is_own = is_own_recording(chunk);
    // The reason for an earlier dump is not this file's.
    dump_reason.clear();
    InfoReader(chunk, *this).read();
    return Status();
  });
}

bool RecordingInfo::holds_start() const {
  if (!program_start) return true;
  // A JVM takes a while to start recording. nfr sees no start of a process that it attaches to.
  const Nanos delay = consumer::wrapping_subtract(start, *program_start);
  return is_own ? delay < kSecond && parents.contains(process_id) : delay < 10 * kSecond;
}

const RecordingInfo::Library* RecordingInfo::find_library(std::string_view module,
                                                          std::string_view build_id) const {
  const Library* found = nullptr;
  for (const auto& [key, library] : libraries) {
    const bool has_name = base_name(library.path) == module;
    if (build_id.empty() ? !has_name : library.build_id != build_id) continue;
    if (found != nullptr && found->build_id != library.build_id) return nullptr;
    if (found == nullptr || has_name) found = &library;
  }
  return found;
}

}  // namespace nfr::analysis
