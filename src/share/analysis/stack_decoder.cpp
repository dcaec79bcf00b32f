#include "analysis/stack_decoder.hpp"

#include <algorithm>

#include "analysis/well_known.hpp"
#include "utilities/units.hpp"
#include "utilities/unnamed_code.hpp"

namespace nfr::analysis {
namespace {

using consumer::Value;

constexpr uint64_t kNameBytesPerChunkByte = 64;
constexpr uint64_t kMaxNameBytes = 256 * kMegabyte;
// A JVM has four frame types. Only a profiler that also walks native code defines this one.
constexpr uint64_t kKernelFrameKey = 5;

const consumer::Type* find_stack_type(const consumer::Metadata& metadata) {
  for (const consumer::Type& type : metadata.types()) {
    if (well_known(&type) == WellKnown::kStack) return &type;
  }
  return nullptr;
}

// A JVM's line -1 is unknown too.
FrameDetail detail_of(uint64_t line, bool is_inlined) {
  return {static_cast<uint32_t>(line <= INT32_MAX ? line : 0) & INT32_MAX, is_inlined};
}

// A word can be read at `bytes`, and the varint ends in it. Few lines need more than two bytes.
uint64_t line_at(const uint8_t* bytes) {
  const uint64_t word = consumer::little_endian_word(bytes);
  if ((~word & 0x8080) != 0) return (word & 0x7f) | (word >> 1 & 0x3f80 & -(word >> 7 & 1));
  ByteReader in({bytes, sizeof word});
  return read_varint(in);
}

// An interpreted frame's loader is named by its language.
Function::Kind language_of(std::string_view loader) {
  using enum Function::Kind;
  return loader == "python"       ? kPython
         : loader == "ruby"       ? kRuby
         : loader == "javascript" ? kJavaScript
                                  : kNative;
}

// By how V8 marks a function's tier in a perf map, or by the place that follows its name.
bool is_javascript(std::string_view name) {
  const auto has = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
  return name.starts_with("JS:") || name.starts_with("LazyCompile:") || name.starts_with("Function:") ||
         name.starts_with("Script:") || name.starts_with("Eval:") || has(".js:") || has(".mjs:") ||
         has(".cjs:") || has(".ts:") || has(" node:");
}

}  // namespace

StackDecoder::StackDecoder(const consumer::Chunk& chunk, bool shows_native)
    : constants_(chunk.constants()),
      chunk_end_(chunk.outline().bytes.data() + chunk.outline().bytes.size()),
      stack_type_(find_stack_type(chunk.metadata())),
      all_native_(is_own_recording(chunk)),
      shows_native_(shows_native),
      stack_fields_(stack_type_, {"frames", "truncated"}),
      frame_fields_(stack_fields_.type_of(0), {"method", "type", "lineNumber"}),
      method_fields_(frame_fields_.type_of(0), {"type", "name", "hidden"}),
      class_fields_(method_fields_.type_of(0), {"name", "package", "classLoader"}),
      budget_(static_cast<int64_t>(
          std::min(chunk.outline().bytes.size() * kNameBytesPerChunkByte, kMaxNameBytes))) {
  if (const consumer::Type* loader = class_fields_.type_of(2); all_native_ && loader != nullptr) {
    const consumer::FieldPicker<1> name(loader, {"name"});
    for (const auto& [key, fields] : constants_.pool(*loader)) {
      constexpr size_t kMaxLanguageLength = 16;
      has_interpreters_ |= language_of(constants_.text(name.read(fields)[0], storage_, kMaxLanguageLength)) !=
                           Function::Kind::kNative;
    }
  }
  const consumer::Type* frame = stack_fields_.type_of(0);
  if (frame == nullptr || frame->varints != 4 || frame->fields.size() != 4 ||
      frame_fields_.type_of(0) == nullptr)
    return;
  const consumer::Field* fields = frame->fields.data();
  if (frame_fields_.field(0) != fields || frame_fields_.field(2) != fields + 1 ||
      frame_fields_.field(1) != fields + 3 || !frame_fields_.is_pool_key(0) || !frame_fields_.is_pool_key(1))
    return;
  constexpr size_t kMaxRecent = 1 << 16;
  recent_.resize(
      std::bit_ceil(std::min(4 * constants_.pool(*frame_fields_.type_of(0)).size() + 2, kMaxRecent)));
}

size_t StackDecoder::depth_of(uint64_t key) const {
  const Value frames = stack_fields_.find(constants_.find(stack_type_, key))[0];
  ByteReader in(frames.bytes);
  return frames.field != nullptr && frames.field->is_array ? static_cast<size_t>(consumer::read_count(in))
                                                           : 0;
}

// Most of a profile's time goes here. A frame is four varints: a method, a line, an index and a type. Their
// ends are found for a dozen frames at once, so that no frame waits for the one before. It stops at a frame
// that is too long for two words, and returns how many it has done.
size_t StackDecoder::decode_quickly(ByteReader& in, size_t count, FunctionId* frames, FrameDetail* details) {
  constexpr ptrdiff_t kMostRead = 64 + sizeof(uint64_t);
  const uint8_t* window = in.position();
  Recent* const recent = recent_.data();
  const int shift = 64 - std::countr_zero(recent_.size());
  size_t done = 0;
  for (unsigned start = 1; start > 0 && done < count && chunk_end_ - window >= kMostRead; window += start) {
    start = 0;
    for (uint64_t ends = consumer::varint_ends(window); done < count; done++) {
      const uint64_t from_line = ends & (ends - 1);
      const uint64_t from_index = from_line & (from_line - 1);
      const uint64_t from_type = from_index & (from_index - 1);
      if (from_type == 0) break;
      const auto method_last = static_cast<unsigned>(std::countr_zero(ends));
      const auto type_at = static_cast<unsigned>(std::countr_zero(from_type));
      if (((method_last + 1 - start) | (type_at - method_last - 1)) >= 8 || window[type_at - 1] >= 0x80)
        break;
      const uint64_t method = consumer::little_endian_word(window + start)
                              << (56 - 8 * (method_last - start));
      const uint64_t bytes = method | window[type_at];
      Recent& known = recent[bytes * 0x9e3779b97f4a7c15 >> shift];
      if (known.bytes != bytes) [[unlikely]]
        known = recall(bytes, window + start);
      frames[done] = known.function;
      if (details != nullptr) details[done] = detail_of(line_at(window + method_last + 1), known.is_inlined);
      start = type_at + 1;
      ends = from_type & (from_type - 1);
    }
  }
  in.bytes(static_cast<size_t>(window - in.position()));
  return done;
}

StackDecoder::Recent StackDecoder::recall(uint64_t bytes, const uint8_t* frame) {
  ByteReader key({frame, sizeof bytes});
  const Naming naming = naming_of_key(bytes & 0xff);
  return {bytes, function_of_key(read_varint(key), naming), is_inlined(naming)};
}

Result<bool> StackDecoder::decode(uint64_t key, std::vector<FunctionId>& out,
                                  std::vector<FrameDetail>* details) {
  dropped_.clear();
  const auto [frames, truncated] = stack_fields_.find(constants_.find(stack_type_, key));
  if (frames.field == nullptr || !frames.field->is_array) return truncated.number() != 0;

  ByteReader in(frames.bytes);
  const size_t first = out.size();
  const auto count = static_cast<size_t>(consumer::read_count(in));
  out.resize(first + count, FunctionTable::kUnknown);
  if (details != nullptr) details->resize(first + count);
  for (size_t at = first; budget_ >= 0; at++) {
    if (!recent_.empty() && !frames.field->is_pooled)
      at += decode_quickly(in, out.size() - at, out.data() + at,
                           details != nullptr ? details->data() + at : nullptr);
    if (at == out.size()) break;
    consumer::FieldPicker<3>::Values frame;
    if (frames.field->is_pooled) {
      const ByteSpan pooled = constants_.find(frames.field->type, read_varint(in));
      if (spend(pooled.size())) frame = frame_fields_.read(pooled);
    } else {
      frame = frame_fields_.read(in);
    }
    const Naming naming =
        frame_fields_.is_pool_key(1) ? naming_of_key(frame[1].number()) : naming_of(frame[1]);
    out[at] = frame_fields_.is_pool_key(0) ? function_of_key(frame[0].number(), naming)
                                           : name_method(constants_.resolve(frame[0]), naming);
    if (details != nullptr) (*details)[at] = detail_of(frame[2].number(), is_inlined(naming));
  }
  if (budget_ < 0) return Error{"its frames' names are out of all proportion to its size"};
  if (has_interpreters_ && !shows_native_) drop_hidden(first, truncated.number() != 0, out, details);
  return truncated.number() != 0;
}

void StackDecoder::drop_hidden(size_t first, bool is_truncated, std::vector<FunctionId>& frames,
                               std::vector<FrameDetail>* details) {
  if (std::ranges::none_of(std::span(frames).subspan(first), [&](FunctionId id) {
        return functions_[id].is_interpreted() || functions_[id].kind == Function::Kind::kJavaScript;
      }))
    return;
  size_t kept = first;
  for (size_t at = first; at < frames.size(); at++) {
    // The entry point stays, so that a thread's stacks have one root with and without interpreted frames.
    const bool is_entry_point = at + 1 == frames.size() && !is_truncated;
    dropped_.push_back(is_hidden_[frames[at]] && !is_entry_point);
    if (dropped_.back()) continue;
    if (details != nullptr) (*details)[kept] = (*details)[at];
    frames[kept++] = frames[at];
  }
  frames.resize(kept);
  if (details != nullptr) details->resize(kept);
}

StackDecoder::Naming StackDecoder::naming_of(const Value& frame_type) {
  const std::string_view name = text_of(frame_type);
  if (name == "Kernel") return Naming::kKernel;
  if (name == "Inlined") return all_native_ ? Naming::kNativeInlined : Naming::kJvmInlined;
  if (all_native_ && name == "Interpreted") return Naming::kInterpreted;
  if (all_native_ && name == "JIT compiled") return Naming::kGenerated;
  // In a JVM's own recording, "Native" is a Java method that is declared native.
  const bool is_native =
      name == "Native" && !constants_.find(frame_type.field->type, kKernelFrameKey).empty();
  return all_native_ || is_native || name == "C++" ? Naming::kNative : Naming::kJvm;
}

inline StackDecoder::Naming StackDecoder::naming_of_key(uint64_t key) {
  if (key < namings_.size() && namings_[key]) return *namings_[key];
  std::string encoded;
  put_varint(encoded, key);
  const Naming naming = naming_of({frame_fields_.field(1), as_bytes(encoded)});
  if (key < namings_.size()) namings_[key] = naming;
  return naming;
}

inline FunctionId StackDecoder::function_of_key(uint64_t key, Naming naming) {
  consumer::KeyMap<FunctionId>& known = methods_[static_cast<size_t>(naming)];
  if (const auto found = known.find(key); found != known.end()) return found->second;
  // Most frames of a chunk are of the first type that it shows.
  if (functions_.size() == FunctionTable::kUnknown + 1 && frame_fields_.type_of(0) != nullptr) {
    const size_t count = constants_.pool(*frame_fields_.type_of(0)).size();
    known.reserve(count);
    functions_.reserve(count + functions_.size());
  }
  return known[key] = name_method(constants_.find(frame_fields_.type_of(0), key), naming);
}

FunctionId StackDecoder::name_method(ByteSpan method, Naming naming) {
  const auto [owner, name, hidden] = method_fields_.read(method);
  const ByteSpan owner_fields = constants_.resolve(owner);
  spend(owner_fields.size() + sizeof(Function));
  Function function;
  function.module = text_of(class_fields_.read(owner_fields)[0]);
  function.name = text_of(name);
  if (function.name.empty() || budget_ < 0) return FunctionTable::kUnknown;
  if (all_native_) function.name = name_from_recording(function.module, std::move(function.name));
  if (naming == Naming::kJvm || naming == Naming::kJvmInlined) {
    std::ranges::replace(function.module, '/', '.');
    if (!function.module.empty()) function.name.insert(0, function.module + '.');
    function.module.clear();
    function.kind = Function::Kind::kJvm;
  }
  if (naming == Naming::kKernel) function.kind = Function::Kind::kKernel;
  if (naming == Naming::kInterpreted || naming == Naming::kGenerated)
    function.kind = language_of(name_in(class_fields_.read(owner_fields)[2]));
  if (naming == Naming::kGenerated && is_javascript(function.name))
    function.kind = Function::Kind::kJavaScript;
  // A JVM hides the glue of its lambdas, which profiles show.
  is_hidden_.push_back(all_native_ && hidden.number() != 0);
  functions_.push_back(std::move(function));
  owners_.push_back(owner_fields);
  return static_cast<FunctionId>(functions_.size() - 1);
}

std::string StackDecoder::name_in(const Value& holder) {
  const consumer::FieldPicker<1> fields(holder.field != nullptr ? holder.field->type : nullptr, {"name"});
  return std::string(text_of(fields.read(constants_.resolve(holder))[0]));
}

// A JVM's classes have true packages and loaders.
FrameSource StackDecoder::source_of(FunctionId function) {
  if (!all_native_ || budget_ < 0) return {};
  const auto [name, package, loader] = class_fields_.read(owners_[function]);
  FrameSource source{name_in(package), name_in(loader)};
  if (language_of(source.build_id) == Function::Kind::kNative) return source;
  return {source.file.empty() ? std::string(text_of(name)) : source.file, ""};
}

void StackDecoder::decode_addresses(uint64_t key, uint64_t leaf_place, const consumer::CodeAddresses& known,
                                    std::vector<uint64_t>& addresses) {
  const Value frames = stack_fields_.find(constants_.find(stack_type_, key))[0];
  if (recent_.empty() || frames.field == nullptr || !frames.field->is_array || frames.field->is_pooled)
    return;
  ByteReader in(frames.bytes);
  for (uint64_t at = 0, count = consumer::read_count(in); at < count; at++) {
    const uint64_t method = read_varint(in);
    read_varint(in);
    const uint64_t place = read_varint(in);
    const bool holds_code = !is_inlined(naming_of_key(read_varint(in)));
    const uint64_t address = holds_code ? known.find(method, place + std::exchange(leaf_place, 0)) : 0;
    if (at >= dropped_.size() || !dropped_[at]) addresses.push_back(address);
  }
}

std::string_view StackDecoder::text_of(const Value& value) {
  const std::string_view text = constants_.text(value, storage_);
  spend(text.size());
  return text;
}

bool StackDecoder::spend(size_t bytes) {
  budget_ -= static_cast<int64_t>(bytes);
  return budget_ >= 0;
}

}  // namespace nfr::analysis
