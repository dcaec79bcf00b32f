#include "jfr/consumer/constant_pools.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace nfr::consumer {

Result<ConstantPools> ConstantPools::index(const Chunk& chunk) {
  ConstantPools constants(chunk.metadata());
  constants.pools_.resize(chunk.metadata().types().size());
  for (const ByteSpan checkpoint : chunk.checkpoints()) {
    if (const Status added = constants.add_checkpoint(checkpoint); !added) return added.error();
  }
  return constants;
}

Status ConstantPools::add_checkpoint(ByteSpan body) {
  ByteReader in(body);
  // Time, duration, distance to the previous checkpoint, and kind.
  for (int i = 0; i < 3; i++) read_varint(in);
  in.byte();
  for (uint64_t pools_left = read_count(in); pools_left > 0 && in.ok(); pools_left--) {
    const uint64_t type_id = read_varint(in);
    const uint64_t count = read_count(in);
    if (count == 0) continue;
    const Type* type = metadata_->find(type_id);
    if (type == nullptr) return Error{fmt::format("it has constants of the undeclared type {}", type_id)};
    KeyMap<ByteSpan>& pool = pools_[metadata_->index_of(*type)];
    // The count is only a claim so far.
    constexpr uint64_t kMaxReserved = 1 << 16;
    if (pool.empty()) pool.reserve(std::min(count, kMaxReserved));
    for (uint64_t i = 0; i < count && in.ok(); i++) {
      const uint64_t key = read_varint(in);
      const uint8_t* start = in.position();
      skip_value(in, *type);
      pool.try_emplace(key, start, in.position());
    }
  }
  if (!in.ok() || !in.at_end()) return Error{"its constant pools are malformed"};
  return {};
}

ByteSpan ConstantPools::find(const Type* type, uint64_t key) const {
  if (type == nullptr) return {};
  const KeyMap<ByteSpan>& pool = pools_[metadata_->index_of(*type)];
  const auto found = pool.find(key);
  return found == pool.end() ? ByteSpan() : found->second;
}

ByteSpan ConstantPools::resolve(const Value& value) const {
  if (value.field == nullptr || value.field->is_array) return {};
  return value.field->is_pooled ? find(value.field->type, value.number()) : value.bytes;
}

std::string_view ConstantPools::text(Value value, std::string& storage, size_t limit) const {
  // References may form a cycle.
  constexpr int kMaxWrappers = 4;
  for (int wrappers = 0; wrappers < kMaxWrappers; wrappers++) {
    const ByteSpan bytes = resolve(value);
    if (bytes.empty() || value.field->type == nullptr) break;
    const Type& type = *value.field->type;
    if (type.encoding == Encoding::kString) {
      ByteReader in(bytes);
      if (const std::optional<uint64_t> key = pooled_string_key(in)) in = ByteReader(find(&type, *key));
      return read_string(in, storage, limit);
    }
    if (type.fields.size() != 1) break;
    value = {type.fields.data(), bytes};
  }
  return {};
}

}  // namespace nfr::consumer
