#include "jfr/consumer/constant_pools.hpp"

#include <algorithm>

namespace nfr::consumer {

template <typename Visit>
bool ConstantPools::for_each_pool(ByteSpan checkpoint, Visit visit) const {
  ByteReader in(checkpoint);
  // Time, duration, distance to the previous checkpoint, and kind.
  skip_varints(in, 3);
  in.byte();
  for (uint64_t pools_left = read_count(in); pools_left > 0 && in.ok(); pools_left--) {
    const Type* type = metadata_->find(read_varint(in));
    const uint64_t count = read_count(in);
    if (count == 0) continue;
    if (type == nullptr) return false;
    visit(in, *type, count);
  }
  return in.ok() && in.at_end();
}

bool ConstantPools::is_checkpoint(ByteSpan body) const {
  return for_each_pool(body, [](ByteReader& in, const Type& type, uint64_t count) {
    for (; count > 0 && in.ok(); count--) {
      read_varint(in);
      skip_value(in, type);
    }
  });
}

bool ConstantPools::add_checkpoint(ByteSpan body) {
  return for_each_pool(body, [&](ByteReader& in, const Type& type, uint64_t count) {
    count_ += count;
    if (is_over_limit()) return in.fail();
    KeyMap<ByteSpan>& constants = pools_[metadata_->index_of(type)];
    // The count is only a claim so far.
    constexpr uint64_t kMaxReserved = 1 << 16;
    if (constants.empty()) constants.reserve(std::min(count, kMaxReserved));
    for (; count > 0 && in.ok(); count--) {
      const uint64_t key = read_varint(in);
      const uint8_t* start = in.position();
      skip_value(in, type);
      // As in the JDK, the oldest checkpoint counts, and within it the last definition.
      const auto [entry, is_new] = constants.try_emplace(key, start, in.position());
      if (!is_new && entry->second.data() >= body.data()) entry.value() = {start, in.position()};
    }
  });
}

ByteSpan ConstantPools::find(const Type* type, uint64_t key) const {
  if (type == nullptr) return {};
  const auto found = pool(*type).find(key);
  return found == pool(*type).end() ? ByteSpan() : found->second;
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
