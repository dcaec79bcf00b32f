#pragma once

#include "jfr/consumer/constant_pools.hpp"

namespace nfr::consumer {

// Consumes one value, and calls `visit(type, key)` for each constant that it names itself.
template <typename Visit>
void for_each_reference(ByteReader& in, const Type& type, Visit&& visit) {
  if (type.encoding == Encoding::kString) {
    if (const std::optional<uint64_t> key = pooled_string_key(in)) visit(type, *key);
  }
  if (type.encoding != Encoding::kStruct) return skip_value(in, type);
  for (const Field& field : type.fields) {
    for (uint64_t left = field.is_array ? read_count(in) : 1; left > 0 && in.ok(); left--) {
      if (!field.is_pooled) {
        for_each_reference(in, *field.type, visit);
      } else if (const uint64_t key = read_varint(in); field.type != nullptr) {
        visit(*field.type, key);
      }
    }
  }
}

// The constants that some values need, directly or through others.
class Reach {
 public:
  struct Constant {
    const Type* type;
    uint64_t key;
    // Empty if the chunk does not define it.
    ByteSpan bytes;
  };

  explicit Reach(const ConstantPools& pools) : pools_(pools), places_(pools.metadata().types().size()) {}

  void add_value(const Type& type, ByteSpan bytes);
  void add_constant(const Type& type, uint64_t key);
  // In the order in which they were found.
  std::span<const Constant> constants() const { return constants_; }

  // After the last addition: finds the constants that need one that the chunk does not define.
  void find_gaps();
  // After that, for a value that was added.
  bool is_complete(const Type& type, ByteSpan bytes) const;

 private:
  void note(const Type& type, uint64_t key);
  void follow();
  size_t place_of(const Type& type, uint64_t key) const {
    return places_[pools_.metadata().index_of(type)].at(key);
  }

  const ConstantPools& pools_;
  std::vector<Constant> constants_;
  size_t followed_ = 0;
  // By the index of the type, into constants_.
  std::vector<KeyMap<size_t>> places_;
  std::vector<bool> has_gap_;
};

}  // namespace nfr::consumer
