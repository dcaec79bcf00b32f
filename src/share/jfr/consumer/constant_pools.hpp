#pragma once

#include "jfr/consumer/chunk.hpp"
#include "jfr/consumer/value.hpp"

namespace nfr::consumer {

// Where each constant of one chunk lies. A constant is decoded only when it is asked for, and a reader that
// needs none builds no index.
class ConstantPools {
 public:
  // The chunk must outlive the result.
  static Result<ConstantPools> index(const Chunk& chunk);

  // Empty if the chunk does not define the key.
  ByteSpan find(const Type* type, uint64_t key) const;
  // The encoded fields of `value`, be they in place or in a pool. Empty for null, and for an array.
  ByteSpan resolve(const Value& value) const;
  // The string that `value` is, refers to, or wraps as its only field. The result may lie in `storage`.
  // Any number of values can refer to one huge string: `limit` bounds the characters decoded.
  std::string_view text(Value value, std::string& storage, size_t limit = SIZE_MAX) const;

 private:
  explicit ConstantPools(const Metadata& metadata) : metadata_(&metadata) {}
  Status add_checkpoint(ByteSpan body);

  const Metadata* metadata_;
  // By the index of the type.
  std::vector<KeyMap<ByteSpan>> pools_;
};

}  // namespace nfr::consumer
