#include "report/stack_decoder.hpp"

#include <algorithm>

namespace nfr::report {
namespace {

using consumer::Value;

constexpr int64_t kNameBytesPerChunkByte = 64;
// A JVM has four frame types. Only a profiler that also walks native code defines this one.
constexpr uint64_t kKernelFrameKey = 5;

bool is_pool_key(const Value& value) { return value.field != nullptr && value.field->is_pooled; }

}  // namespace

StackDecoder::StackDecoder(const consumer::Chunk& chunk, const consumer::ConstantPools& constants,
                           const consumer::Type* stack_type, bool all_native, FunctionTable& functions)
    : constants_(constants),
      stack_type_(stack_type),
      all_native_(all_native),
      functions_(functions),
      stack_fields_(stack_type, {"frames", "truncated"}),
      frame_fields_(stack_fields_.type_of(0), {"method", "type"}),
      method_fields_(frame_fields_.type_of(0), {"type", "name"}),
      class_fields_(method_fields_.type_of(0), {"name"}),
      budget_(static_cast<int64_t>(chunk.header().size) * kNameBytesPerChunkByte) {}

Status StackDecoder::decode(uint64_t key, Stack& stack) {
  const auto [frames, truncated] = stack_fields_.read(constants_.find(stack_type_, key));
  stack.frames.clear();
  stack.truncated = truncated.number() != 0;
  if (frames.field == nullptr || !frames.field->is_array) return {};

  ByteReader in(frames.bytes);
  for (uint64_t left = consumer::read_count(in); left > 0 && budget_ >= 0; left--) {
    consumer::FieldPicker<2>::Values frame;
    if (frames.field->is_pooled) {
      const ByteSpan pooled = constants_.find(frames.field->type, read_varint(in));
      if (spend(pooled.size())) frame = frame_fields_.read(pooled);
    } else {
      frame = frame_fields_.read(in);
    }
    stack.frames.push_back(function_of(frame[0], all_native_ || is_native(frame[1])));
  }
  if (budget_ < 0) return Error{"its frames' names are out of all proportion to its size"};
  return {};
}

bool StackDecoder::is_native(const Value& frame_type) {
  if (frame_type.field == nullptr) return false;
  const auto classify = [&] {
    const std::string_view name = text_of(frame_type);
    // In a JVM's own recording, "Native" is a Java method that is declared native.
    if (name == "Native") return !constants_.find(frame_type.field->type, kKernelFrameKey).empty();
    return name == "C++" || name == "Kernel";
  };
  if (!is_pool_key(frame_type)) return classify();
  const auto [entry, is_new] = native_frame_types_.try_emplace(frame_type.number(), false);
  if (is_new) entry.value() = classify();
  return entry->second;
}

FunctionId StackDecoder::function_of(const Value& method, bool native) {
  if (!is_pool_key(method)) return name_method(method, native);
  const auto [entry, is_new] = (native ? native_methods_ : jvm_methods_).try_emplace(method.number(), 0);
  if (is_new) entry.value() = name_method(method, native);
  return entry->second;
}

FunctionId StackDecoder::name_method(const Value& method, bool native) {
  const auto [owner, name] = method_fields_.read(constants_.resolve(method));
  const ByteSpan owner_fields = constants_.resolve(owner);
  spend(owner_fields.size());
  function_.module = text_of(class_fields_.read(owner_fields)[0]);
  function_.name = text_of(name);
  if (function_.name.empty() || budget_ < 0) return FunctionTable::kUnknown;
  if (!native && !function_.module.empty()) {
    std::replace(function_.module.begin(), function_.module.end(), '/', '.');
    function_.name.insert(0, function_.module + '.');
    function_.module.clear();
  }
  return functions_.intern(function_);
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
