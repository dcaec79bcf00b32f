#pragma once

#include "jfr/consumer/metadata.hpp"
#include "jfr/consumer/value.hpp"

namespace nfr::consumer {

// Where each constant of one chunk lies. A constant is decoded only when it is asked for.
class ConstantPools {
 public:
  static constexpr uint64_t kMaxConstants = 8'000'000;

  explicit ConstantPools(const Metadata& metadata) : metadata_(&metadata), pools_(metadata.types().size()) {}

  // Whether add_checkpoint would find `body` well-formed.
  bool is_checkpoint(ByteSpan body) const;
  // `body` must outlive this. After a failure, the pools may hold part of it.
  bool add_checkpoint(ByteSpan body);
  bool is_over_limit() const { return count_ > kMaxConstants; }

  const Metadata& metadata() const { return *metadata_; }
  const KeyMap<ByteSpan>& pool(const Type& type) const { return pools_[metadata_->index_of(type)]; }
  // Empty if the chunk does not define the key.
  ByteSpan find(const Type* type, uint64_t key) const;
  // The encoded fields of `value`, be they in place or in a pool. Empty for null, and for an array.
  ByteSpan resolve(const Value& value) const;
  // The string that `value` is, refers to, or wraps as its only field. The result may lie in `storage`.
  // Any number of values can refer to one huge string: `limit` bounds the characters decoded.
  std::string_view text(Value value, std::string& storage, size_t limit = SIZE_MAX) const;

 private:
  template <typename Visit>
  bool for_each_pool(ByteSpan checkpoint, Visit visit) const;

  const Metadata* metadata_;
  // By the index of the type.
  std::vector<KeyMap<ByteSpan>> pools_;
  uint64_t count_ = 0;
};

}  // namespace nfr::consumer
