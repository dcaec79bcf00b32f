#include "jfr/symbolize/recording_renamer.hpp"

#include "jfr/consumer/joiner.hpp"
#include "jfr/metadata/types.hpp"
#include "jfr/symbolize/stack_renamer.hpp"

namespace nfr::jfr {
namespace {

// Those that Constants writes, and the frames in its stacks.
constexpr TypeId kRewrittenTypes[] = {TypeId::kSymbol,      TypeId::kFrameType,  TypeId::kThreadState,
                                      TypeId::kClassLoader, TypeId::kPackage,    TypeId::kClass,
                                      TypeId::kMethod,      TypeId::kStackFrame, TypeId::kStackTrace};

const TypeDescriptor& descriptor_of_type(TypeId id) {
  return *std::ranges::find(known_types(), id, &TypeDescriptor::id);
}

const consumer::Type* find_type(const consumer::Chunk& chunk, TypeId id) {
  return chunk.metadata().find(descriptor_of_type(id).name);
}

bool is_as_nfr_writes_it(const consumer::Chunk& chunk, TypeId id) {
  const consumer::Type* type = find_type(chunk, id);
  const auto is_same = [&](const consumer::Field& theirs, const FieldDescriptor& ours) {
    return theirs.name == ours.name && theirs.is_pooled == ours.pooled && theirs.is_array == ours.array &&
           theirs.type != nullptr && theirs.type == find_type(chunk, ours.type);
  };
  return type != nullptr && std::ranges::equal(type->fields, descriptor_of_type(id).fields, is_same);
}

bool is_own_chunk(const consumer::Chunk& chunk) {
  const auto is_usual = [&](TypeId id) { return is_as_nfr_writes_it(chunk, id); };
  return find_type(chunk, TypeId::kUnsampledCPU) != nullptr &&
         std::ranges::all_of(kRewrittenTypes, is_usual) && is_usual(TypeId::kExecutionSample) &&
         is_usual(TypeId::kInstructionSamples) &&
         (find_type(chunk, TypeId::kCodeAddresses) == nullptr || is_usual(TypeId::kCodeAddresses));
}

class ChunkRenamer {
 public:
  ChunkRenamer(const consumer::Chunk& chunk, Constants& constants, ModuleLedger& modules, std::string& out)
      : chunk_(chunk), constants_(constants), stacks_(chunk, constants, modules), out_(out) {}

  void write() {
    ChunkHeader header = chunk_.header();
    out_.resize(ChunkHeader::kSize);
    header.metadata = out_.size();
    // Time, duration and id. The JDK skips metadata whose id it has just seen.
    body_.assign(2, '\0');
    put_varint(body_, MixingHash()(chunk_.metadata().description()) % INT32_MAX + 1);
    consumer::append_record(out_, ChunkHeader::kMetadataRecord, body_ += chunk_.metadata().description());
    chunk_.for_each_event([this](const consumer::Type& type, ByteSpan body) { write_event(type, body); });
    stacks_.count_unnamed();
    write_addresses();
    const uint64_t first_checkpoint = out_.size();
    write_other_constants();
    header.last_checkpoint = out_.size();
    write_new_constants(first_checkpoint - header.last_checkpoint);
    header.size = out_.size();
    header.state = 0;
    out_.replace(0, ChunkHeader::kSize, header.encode());
  }

 private:
  void write_event(const consumer::Type& type, ByteSpan body) {
    if (&type == addresses_type_) return;
    body_.clear();
    ByteReader in(body);
    if (&type == sample_type_) {
      copy_sample(in);
    } else if (&type == instruction_type_) {
      copy_instruction(in);
    } else if (&type == wall_type_) {
      copy_fields(in, type,
                  consumer::LeafPlaceField::of(type).name.empty()
                      ? std::nullopt
                      : std::optional(leaf_field_.find(body)[0].number()));
    } else {
      copy_fields(in, type, std::nullopt);
    }
    body_ += as_text(in.rest());
    consumer::append_record(out_, type.id, body_);
  }

  void copy_varints(ByteReader& in, uint64_t count) {
    const uint8_t* start = in.position();
    consumer::skip_varints(in, count);
    body_ += as_text({start, in.position()});
  }

  void copy_sample(ByteReader& in) {
    // Its time and thread.
    copy_varints(in, 2);
    const uint64_t key = read_varint(in);
    StackRenamer::NewStack& stack = stacks_.stack(key, sample_leaf_.place_in(read_varint(in)));
    stack.samples++;
    put_value(body_, stack.key);
    put_value(body_, constants_.runnable_at(stack.leaf_place));
  }

  void copy_instruction(ByteReader& in) {
    copy_varints(in, 1);
    const uint64_t function = read_varint(in);
    const uint64_t inlined = read_varint(in);
    const uint64_t build_id = read_varint(in);
    ByteReader address = in;
    const auto [new_function, new_inlined] = stacks_.functions_at(function, inlined, read_varint(address));
    for (const PoolKey key : {new_function, new_inlined, stacks_.copy_symbol(build_id)})
      put_value(body_, key);
  }

  void copy_fields(ByteReader& in, const consumer::Type& type, std::optional<uint64_t> leaf_place) {
    int32_t new_leaf_place = 0;
    for (const consumer::Field& field : type.fields) {
      uint64_t left = 1;
      if (field.is_array) put_varint(body_, left = consumer::read_count(in));
      for (; left > 0 && in.ok(); left--) {
        if (field.is_pooled && field.type == stack_type_) {
          const StackRenamer::NewStack& stack = stacks_.stack(read_varint(in), leaf_place);
          put_value(body_, stack.key);
          new_leaf_place = stack.leaf_place;
        } else if (leaf_place && &field == leaf_field_.field(0) &&
                   field.encoding == consumer::Encoding::kVarint) {
          read_varint(in);
          put_value(body_, new_leaf_place);
        } else {
          copy_item(in, field);
        }
      }
    }
  }

  void copy_item(ByteReader& in, const consumer::Field& field) {
    if (field.is_pooled && field.type == symbol_type_)
      return put_value(body_, stacks_.copy_symbol(read_varint(in)));
    if (field.is_pooled && field.type == method_type_)
      return put_value(body_, stacks_.copy_method(read_varint(in)));
    if (field.encoding == consumer::Encoding::kStruct) return copy_fields(in, *field.type, std::nullopt);
    const uint8_t* start = in.position();
    consumer::skip_item(in, field.encoding, field.type);
    body_ += as_text({start, in.position()});
  }

  void write_addresses() {
    stacks_.place_numbers().take_new([this](const events::CodeAddresses& event) {
      body_.clear();
      put_value(body_, chunk_.header().start_ticks);
      event.write(body_);
      consumer::append_record(out_, addresses_type_->id, body_);
    });
  }

  void begin_checkpoint(uint64_t back_to_previous) {
    body_.clear();
    for (const uint64_t value :
         {static_cast<uint64_t>(chunk_.header().start_ticks), uint64_t{0}, back_to_previous, uint64_t{0}})
      put_varint(body_, value);
  }

  // They are most of the chunk, so they are written in place, behind a size that is stretched to five bytes.
  void write_new_constants(uint64_t back_to_previous) {
    constexpr size_t kSizeLength = 5;
    const size_t start = out_.size();
    begin_checkpoint(back_to_previous);
    out_.append(kSizeLength, '\0');
    put_varint(out_, ChunkHeader::kCheckpointRecord);
    constants_.write_unwritten(out_ += body_, [this](TypeId id) { return find_type(chunk_, id)->id; });
    for (size_t at = 0; at < kSizeLength; at++)
      out_[start + at] =
          static_cast<char>(((out_.size() - start) >> 7 * at & 0x7f) | (at + 1 < kSizeLength ? 0x80 : 0));
  }

  // Threads and processes keep their keys.
  void write_other_constants() {
    std::vector<const consumer::Type*> types;
    for (const consumer::Type& type : chunk_.metadata().types()) {
      const auto is_this = [&](TypeId id) { return find_type(chunk_, id) == &type; };
      if (!chunk_.constants().pool(type).empty() && std::ranges::none_of(kRewrittenTypes, is_this))
        types.push_back(&type);
    }
    begin_checkpoint(0);
    put_varint(body_, types.size());
    for (const consumer::Type* type : types) {
      const auto& pool = chunk_.constants().pool(*type);
      put_varint(body_, type->id);
      put_varint(body_, pool.size());
      for (const auto& [key, bytes] : std::map<uint64_t, ByteSpan>(pool.begin(), pool.end())) {
        put_varint(body_, key);
        body_ += as_text(bytes);
      }
    }
    consumer::append_record(out_, ChunkHeader::kCheckpointRecord, body_);
  }

  const consumer::Chunk& chunk_;
  Constants& constants_;
  StackRenamer stacks_;
  std::string& out_;
  const consumer::Type* const sample_type_ = find_type(chunk_, TypeId::kExecutionSample);
  const consumer::Type* const wall_type_ = find_type(chunk_, TypeId::kWallClockSample);
  const consumer::Type* const instruction_type_ = find_type(chunk_, TypeId::kInstructionSamples);
  const consumer::Type* const addresses_type_ = find_type(chunk_, TypeId::kCodeAddresses);
  const consumer::Type* const stack_type_ = find_type(chunk_, TypeId::kStackTrace);
  const consumer::Type* const method_type_ = find_type(chunk_, TypeId::kMethod);
  const consumer::Type* const symbol_type_ = find_type(chunk_, TypeId::kSymbol);
  const consumer::LeafPlaceField sample_leaf_ = consumer::LeafPlaceField::of(*sample_type_);
  const consumer::FieldPicker<1> leaf_field_{wall_type_, {"leafPlace"}};
  std::string body_;
};

}  // namespace

std::string_view RecordingRenamer::add(const consumer::Chunk& chunk) {
  if (!is_own_chunk(chunk)) return chunk_ = consumer::Joiner().add(chunk);
  has_own_chunk_ = true;
  samples_ += chunk.tally(*find_type(chunk, TypeId::kExecutionSample)).count;
  constants_.begin_chunk();
  ChunkRenamer(chunk, constants_, modules_, chunk_).write();
  return chunk_;
}

}  // namespace nfr::jfr
