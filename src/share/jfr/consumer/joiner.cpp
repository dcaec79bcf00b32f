#include "jfr/consumer/joiner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <list>

#include "jfr/consumer/references.hpp"
#include "utilities/text.hpp"

namespace nfr::consumer {

uint64_t Joiner::id_of(const Type& type) {
  if (run_ == first_run_) {
    highest_id_ = std::max(highest_id_, type.id);
    if (type.is_event) event_ids_.try_emplace(std::string(type.name), type.id);
    return type.id;
  }
  if (const auto known = ids_.find(type.id); known != ids_.end()) return known->second;
  if (type.is_event) {
    const auto [named, is_new] = event_ids_.try_emplace(std::string(type.name), highest_id_ + 1);
    if (is_new) highest_id_++;
    // One run can have two types of one name.
    if (taken_event_ids_.try_emplace(named->second, type.id).second) return ids_[type.id] = named->second;
  }
  return ids_[type.id] = ++highest_id_;
}

uint64_t Joiner::shift_of(const Type& type) const {
  const auto shift = shifts_.find(type.name);
  return shift != shifts_.end() ? shift->second : 0;
}

// The keys of enumerations have meanings of their own, and strings hold their keys inside.
void Joiner::note_keys(const Chunk& chunk) {
  for (const std::string_view name :
       {"jdk.types.StackTrace", "jdk.types.Method", "java.lang.Class", "jdk.types.Symbol",
        "jdk.types.Package", "jdk.types.ClassLoader", "java.lang.Thread", "jdk.types.ThreadGroup"}) {
    const Type* type = chunk.metadata().find(name);
    if (type == nullptr) continue;
    const uint64_t shift = shift_of(*type);
    uint64_t& highest = highest_keys_[std::string(name)];
    for (const auto& constant : chunk.constants().pool(*type))
      highest = std::max(highest, constant.first + shift);
  }
}

class ChunkRewriter {
 public:
  ChunkRewriter(Joiner& joiner, const Chunk& chunk)
      : joiner_(joiner),
        chunk_(chunk),
        is_renumbered_(joiner.run_ != joiner.first_run_),
        reach_(chunk.constants()) {
    for (const Type& type : chunk.metadata().types()) shifts_.push_back(joiner.shift_of(type));
  }

  std::string write(const Joiner::EventTest& keep) {
    ChunkHeader header = chunk_.header();
    if (is_renumbered_) {
      header.start_ticks = joiner_.clock_.ticks_of_instant(header.start_since_epoch);
      header.ticks_per_second = joiner_.clock_.ticks_per_second();
    }
    out_.resize(ChunkHeader::kSize);
    header.metadata = out_.size();
    write_metadata();
    chunk_.for_each_event([&](const Type& type, ByteSpan body) {
      if (!keep || keep(type, body)) write_event(type, body);
    });
    header.last_checkpoint = out_.size();
    write_checkpoint(header.start_ticks);
    header.size = out_.size();
    header.state = 0;
    return std::move(out_.replace(0, ChunkHeader::kSize, header.encode()));
  }

 private:
  void renumber(Element& element) {
    for (auto& [key, value] : element.attributes) {
      if (key != (element.name == "class" ? "id" : "class")) continue;
      const std::optional<uint64_t> id = Metadata::parse_id(value);
      const Type* type = id ? chunk_.metadata().find(*id) : nullptr;
      // An undeclared id must not come to mean another type.
      value = id_texts_.emplace_back(std::to_string(type != nullptr ? joiner_.id_of(*type) : 0));
    }
    for (Element& child : element.children) renumber(child);
  }

  void write_metadata() {
    std::string description(chunk_.metadata().description());
    if (is_renumbered_) {
      Element root = chunk_.metadata().root();
      renumber(root);
      description = encode_elements(root);
    }
    // Time, duration and id. The JDK skips metadata whose id it has just seen.
    body_.assign(2, '\0');
    put_varint(body_, MixingHash()(description) % INT32_MAX + 1);
    append_record(out_, ChunkHeader::kMetadataRecord, body_ + description);
  }

  void write_event(const Type& type, ByteSpan body) {
    reach_.add_value(type, body);
    body_.clear();
    ByteReader in(body);
    copy_value(in, type);
    append_record(out_, joiner_.id_of(type), body_);
  }

  void copy_value(ByteReader& in, const Type& type) {
    if (!is_renumbered_ || type.encoding != Encoding::kStruct) return copy_item(in, type.encoding, &type);
    for (const Field& field : type.fields) {
      uint64_t left = 1;
      if (field.is_array) put_varint(body_, left = read_count(in));
      for (; left > 0 && in.ok(); left--) {
        if (field.is_pooled) {
          put_varint(body_, moved(field.type, read_varint(in)));
        } else if (&type == addresses_type_ && field.encoding == Encoding::kString) {
          move_addresses(in, field);
        } else if (field.type->primitive == Primitive::kLong) {
          put_varint(body_, converted(type, field, read_varint(in)));
        } else {
          copy_value(in, *field.type);
        }
      }
    }
  }

  // Key 0 is null.
  uint64_t moved(const Type* type, uint64_t key) const {
    return type == nullptr || key == 0 ? key : key + shifts_[chunk_.metadata().index_of(*type)];
  }

  // The text has the keys of functions in it, as in 1a:57e0,57f4 1b:6000.
  void move_addresses(ByteReader& in, const Field& field) {
    std::string storage;
    std::string text;
    for (const std::string_view entry : split(chunk_.constants().text({&field, in.rest()}, storage), " ")) {
      const size_t colon = std::min(entry.find(':'), entry.size());
      const uint64_t key = parse_number<uint64_t>(entry.substr(0, colon), 16).value_or(0);
      text += fmt::format("{}{:x}{}", text.empty() ? "" : " ", moved(method_type_, key), entry.substr(colon));
    }
    skip_item(in, field.encoding, field.type);
    body_ += static_cast<char>(StringTag::kUtf8);
    put_varint(body_, text.size());
    body_ += text;
  }

  void copy_item(ByteReader& in, Encoding encoding, const Type* type) {
    const uint8_t* start = in.position();
    skip_item(in, encoding, type);
    body_ += as_text({start, in.position()});
  }

  uint64_t converted(const Type& owner, const Field& field, uint64_t raw) {
    if (&owner == setting_type_ && field.name == "id") {
      const Type* event = chunk_.metadata().find(raw);
      return event != nullptr ? joiner_.id_of(*event) : 0;
    }
    const auto ticks = static_cast<int64_t>(raw);
    if (ticks == INT64_MIN || ticks == INT64_MAX) return raw;
    if (field.unit == Unit::kInstantInTicks)
      return joiner_.clock_.ticks_of_instant(chunk_.clock().instant(ticks));
    return field.unit == Unit::kTicks ? joiner_.clock_.ticks_of_span(chunk_.clock().span(ticks)) : raw;
  }

  // Converters tell native frames from a JVM's by which keys these pools have.
  void reach_enumerations() {
    for (const Type& type : chunk_.metadata().types()) {
      if (type.name != "jdk.types.FrameType" && type.name != "jdk.types.ThreadState") continue;
      for (const auto& constant : chunk_.constants().pool(type)) reach_.add_constant(type, constant.first);
    }
  }

  void write_checkpoint(int64_t ticks) {
    reach_enumerations();
    std::map<const Type*, std::map<uint64_t, ByteSpan>> pools;
    for (const Reach::Constant& constant : reach_.constants()) {
      if (!constant.bytes.empty()) pools[constant.type][constant.key] = constant.bytes;
    }
    body_.clear();
    put_varint(body_, static_cast<uint64_t>(ticks));
    // Duration, distance to the previous checkpoint, and kind.
    body_.append(3, '\0');
    put_varint(body_, pools.size());
    for (const auto& [type, constants] : pools) {
      put_varint(body_, joiner_.id_of(*type));
      put_varint(body_, constants.size());
      for (const auto& [key, bytes] : constants) {
        put_varint(body_, moved(type, key));
        ByteReader in(bytes);
        copy_value(in, *type);
      }
    }
    append_record(out_, ChunkHeader::kCheckpointRecord, body_);
  }

  Joiner& joiner_;
  const Chunk& chunk_;
  const bool is_renumbered_;
  const Type* setting_type_ = chunk_.metadata().find("jdk.ActiveSetting");
  const Type* addresses_type_ = chunk_.metadata().find("nfr.CodeAddresses");
  const Type* method_type_ = chunk_.metadata().find("jdk.types.Method");
  // By the index of the type.
  std::vector<uint64_t> shifts_;
  Reach reach_;
  std::list<std::string> id_texts_;
  std::string out_;
  std::string body_;
};

std::string Joiner::add(const Chunk& chunk, const EventTest& keep) {
  if (!first_run_) {
    first_run_ = chunk.outline().run;
    clock_ = chunk.clock();
  }
  if (run_ != chunk.outline().run) {
    run_ = chunk.outline().run;
    ids_.clear();
    taken_event_ids_.clear();
    shifts_ = highest_keys_;
  }
  note_keys(chunk);
  for (const Type& type : chunk.metadata().types()) id_of(type);

  ChunkHeader header = chunk.header();
  const auto is_at = [&](uint64_t offset, uint64_t type_id) {
    Record record;
    return RecordCursor(slice_from(chunk.outline().bytes, offset)).next(record) && record.type_id == type_id;
  };
  const bool is_sound = chunk.damage().empty() && is_at(header.metadata, ChunkHeader::kMetadataRecord) &&
                        is_at(header.last_checkpoint, ChunkHeader::kCheckpointRecord);
  if (keep || run_ != first_run_ || !is_sound) return ChunkRewriter(*this, chunk).write(keep);
  header.state = 0;
  return header.encode().append(as_text(chunk.outline().bytes.subspan(ChunkHeader::kSize)));
}

}  // namespace nfr::consumer
