#include "warmup/request_file.hpp"

#include <filesystem>
#include <random>

#include "jfr/consumer/datum.hpp"
#include "jfr/consumer/recording.hpp"
#include "jfr/metadata/types.hpp"
#include "runtime/file.hpp"
#include "utilities/calendar.hpp"

namespace nfr::warmup {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kRequestType = "nfr.WarmupRequest";
constexpr jfr::TypeId kRequestTypeId{1000};

// FNV-1a. JFR has no checksum, and a request with a changed byte must not reach the handler.
int64_t checksum_of(const Request& request) {
  uint64_t sum = 0xcbf29ce484222325;
  for (const std::string_view part :
       {std::string_view(request.kind), std::string_view("\0", 1), std::string_view(request.bytes)}) {
    for (const uint8_t byte : as_bytes(part)) sum = (sum ^ byte) * 0x100000001b3;
  }
  return static_cast<int64_t>(sum);
}

// As Latin-1, which holds any bytes.
void put_bytes(std::string& out, std::string_view bytes) {
  out.push_back(consumer::kLatin1);
  put_varint(out, bytes.size());
  out += bytes;
}

std::string bytes_of(const consumer::Datum& text) {
  ByteReader in(text.bytes());
  if (text.kind() != consumer::Datum::Kind::kString || in.byte() != consumer::kLatin1) return "";
  return std::string(as_text(in.bytes(read_varint(in))));
}

std::string request_metadata() {
  using jfr::TypeId;
  std::vector<jfr::TypeDescriptor> types;
  jfr::FieldDescriptor start_time{};
  for (const jfr::TypeDescriptor& type : jfr::known_types()) {
    if (type.kind == jfr::TypeDescriptor::Kind::kEvent) {
      start_time = type.fields[0];
    } else {
      types.push_back(type);
    }
  }
  const jfr::FieldDescriptor fields[] = {start_time,
                                         {"application", TypeId::kString},
                                         {"kind", TypeId::kString},
                                         {"payload", TypeId::kString},
                                         {"checksum", TypeId::kLong}};
  types.push_back({kRequestTypeId, kRequestType, jfr::TypeDescriptor::Kind::kEvent, {}, fields});
  return jfr::metadata_record(types, utc_offset());
}

std::string encode_requests(const std::string& application, const Requests& requests) {
  ChunkHeader header{.metadata = ChunkHeader::kSize, .start_since_epoch = wall_time()};
  for (const auto& request : requests)
    header.start_since_epoch = std::clamp<Nanos>(request->time, 0, header.start_since_epoch);
  header.duration = std::max<Nanos>(wall_time() - header.start_since_epoch, 1);
  std::string records = request_metadata();
  // Readers expect a checkpoint, if only an empty one.
  header.last_checkpoint = ChunkHeader::kSize + records.size();
  jfr::put_record(records, std::string_view("\1\0\0\0\0\0", 6));
  for (const auto& request : requests) {
    std::string body;
    put_varint(body, static_cast<uint32_t>(kRequestTypeId));
    jfr::put_value(body, std::max(request->time, header.start_since_epoch) - header.start_since_epoch);
    for (const std::string* bytes : {&application, &request->kind, &request->bytes}) put_bytes(body, *bytes);
    jfr::put_value(body, checksum_of(*request));
    jfr::put_record(records, body);
  }
  header.size = ChunkHeader::kSize + records.size();
  return header.encode() + records;
}

}  // namespace

Result<Requests> read_requests(const std::string& path, const std::string& application) {
  std::error_code error;
  // Whoever can write it could have the service run any request.
  if ((fs::status(path, error).permissions() & (fs::perms::group_write | fs::perms::others_write)) !=
      fs::perms::none)
    return Error{"others may write to it"};
  if (fs::file_size(path, error) > 2 * kMaxBytes) return Error{"it is too large to be a warm-up file"};
  const Result<std::string> content = read_whole_file(path, 2 * kMaxBytes);
  if (!content) return content.error();
  Requests requests;
  bool is_anothers = false;
  const auto outcome =
      consumer::read_recording(as_bytes(*content), consumer::in_order([&](const consumer::Chunk& chunk) {
                                 const consumer::Type* wanted = chunk.metadata().find(kRequestType);
                                 chunk.for_each_event([&](const consumer::Type& type, ByteSpan body) {
                                   if (&type != wanted) return;
                                   const consumer::Datum event(chunk, type, body);
                                   Request request{bytes_of(event["kind"]), bytes_of(event["payload"]),
                                                   event["startTime"].time().in_nanos()};
                                   if (bytes_of(event["application"]) != application) {
                                     is_anothers = true;
                                   } else if (checksum_of(request) == event["checksum"].integer()) {
                                     requests.push_back(std::make_shared<const Request>(std::move(request)));
                                   }
                                 });
                                 return Status();
                               }));
  if (!outcome) return outcome.error();
  if (requests.empty())
    return Error{is_anothers ? "it is another application's" : "it holds no whole request"};
  return requests;
}

Status write_requests(const std::string& path, const std::string& application, const Requests& requests) {
  // Several workers may share one path.
  const std::string partial = path + '.' + std::to_string(std::random_device()()) + ".part";
  Result<File> file = File::create_private(partial);
  if (!file) return file.error();
  Status written = file->write(encode_requests(application, requests));
  if (written) written = file->close();
  std::error_code error;
  if (written) fs::rename(partial, path, error);
  if (error) written = Error{error.message()};
  if (!written) fs::remove(partial, error);
  return written;
}

}  // namespace nfr::warmup
