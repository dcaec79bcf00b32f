#pragma once

#include <memory>
#include <span>
#include <string>

#include "jfr/consumer/key_map.hpp"
#include "jfr/consumer/type.hpp"
#include "utilities/bytes.hpp"
#include "utilities/result.hpp"

namespace nfr::consumer {

// The types that a chunk declares.
class Metadata {
 public:
  static constexpr size_t kMaxStrings = 1'000'000;
  static constexpr size_t kMaxTypes = 100'000;
  static constexpr size_t kMaxNameLength = 1024;
  // Of elements, and of values inside values.
  static constexpr int kMaxDepth = 32;

  // `description` is a metadata record from its string count on. It must outlive the result.
  static Result<std::shared_ptr<const Metadata>> parse(ByteSpan description);

  Metadata() = default;
  // Types point to each other.
  Metadata(const Metadata&) = delete;
  Metadata& operator=(const Metadata&) = delete;

  ByteSpan description() const { return description_; }
  std::span<const Type> types() const { return types_; }
  size_t index_of(const Type& type) const { return static_cast<size_t>(&type - types_.data()); }

  // Each gives null for an undeclared type. The search by name is linear: do it once a chunk.
  const Type* find(std::string_view name) const;
  const Type* find(uint64_t id) const {
    const auto found = by_id_.find(id);
    return found == by_id_.end() ? nullptr : found->second;
  }

 private:
  friend class MetadataParser;

  ByteSpan description_;
  std::vector<std::string> strings_;
  std::vector<Type> types_;
  KeyMap<const Type*> by_id_;
};

}  // namespace nfr::consumer
