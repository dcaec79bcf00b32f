#include "report/stack_decoder.hpp"

#include <algorithm>

#include "report/well_known.hpp"
#include "utilities/units.hpp"

namespace nfr::report {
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

}  // namespace

StackDecoder::StackDecoder(const consumer::Chunk& chunk)
    : constants_(chunk.constants()),
      stack_type_(find_stack_type(chunk.metadata())),
      all_native_(is_own_recording(chunk)),
      stack_fields_(stack_type_, {"frames", "truncated"}),
      frame_fields_(stack_fields_.type_of(0), {"method", "type", "lineNumber"}),
      method_fields_(frame_fields_.type_of(0), {"type", "name"}),
      class_fields_(method_fields_.type_of(0), {"name"}),
      budget_(static_cast<int64_t>(
          std::min(chunk.outline().bytes.size() * kNameBytesPerChunkByte, kMaxNameBytes))) {}

Result<bool> StackDecoder::decode(uint64_t key, std::vector<FunctionId>& out,
                                  std::vector<FrameDetail>* details) {
  const auto [frames, truncated] = stack_fields_.find(constants_.find(stack_type_, key));
  if (frames.field == nullptr || !frames.field->is_array) return truncated.number() != 0;

  const bool is_usual =
      !frames.field->is_pooled && frame_fields_.is_pool_key(0) && frame_fields_.is_pool_key(1);
  const auto add = [&](FunctionId function, Naming naming, uint64_t line) {
    out.push_back(function);
    if (details == nullptr) return;
    // A JVM's -1 is unknown too.
    details->push_back({static_cast<uint32_t>(line <= INT32_MAX ? line : 0) & INT32_MAX,
                        naming == Naming::kJvmInlined || naming == Naming::kNativeInlined});
  };
  ByteReader in(frames.bytes);
  for (uint64_t left = consumer::read_count(in); left > 0 && budget_ >= 0; left--) {
    if (is_usual) {
      const auto [method, type, line] = frame_fields_.numbers(in);
      const Naming naming = naming_of_key(type);
      add(function_of_key(method, naming), naming, line);
      continue;
    }
    consumer::FieldPicker<3>::Values frame;
    if (frames.field->is_pooled) {
      const ByteSpan pooled = constants_.find(frames.field->type, read_varint(in));
      if (spend(pooled.size())) frame = frame_fields_.read(pooled);
    } else {
      frame = frame_fields_.read(in);
    }
    const Naming naming = naming_of(frame[1]);
    add(frame_fields_.is_pool_key(0) ? function_of_key(frame[0].number(), naming)
                                     : name_method(constants_.resolve(frame[0]), naming),
        naming, frame[2].number());
  }
  if (budget_ < 0) return Error{"its frames' names are out of all proportion to its size"};
  return truncated.number() != 0;
}

StackDecoder::Naming StackDecoder::naming_of(const Value& frame_type) {
  const std::string_view name = text_of(frame_type);
  if (name == "Kernel") return Naming::kKernel;
  if (name == "Inlined") return all_native_ ? Naming::kNativeInlined : Naming::kJvmInlined;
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
  return known[key] = name_method(constants_.find(frame_fields_.type_of(0), key), naming);
}

FunctionId StackDecoder::name_method(ByteSpan method, Naming naming) {
  const auto [owner, name] = method_fields_.read(method);
  const ByteSpan owner_fields = constants_.resolve(owner);
  spend(owner_fields.size() + sizeof(Function));
  Function function;
  function.module = text_of(class_fields_.read(owner_fields)[0]);
  function.name = text_of(name);
  if (function.name.empty() || budget_ < 0) return FunctionTable::kUnknown;
  if (naming == Naming::kJvm || naming == Naming::kJvmInlined) {
    std::ranges::replace(function.module, '/', '.');
    if (!function.module.empty()) function.name.insert(0, function.module + '.');
    function.module.clear();
    function.kind = Function::Kind::kJvm;
  }
  if (naming == Naming::kKernel) function.kind = Function::Kind::kKernel;
  functions_.push_back(std::move(function));
  return static_cast<FunctionId>(functions_.size() - 1);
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

}  // namespace nfr::report
