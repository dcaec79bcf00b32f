#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "jfr/consumer/element.hpp"
#include "jfr/consumer/key_map.hpp"
#include "jfr/consumer/type.hpp"
#include "utilities/time.hpp"

namespace nfr::consumer {

// The types that a chunk declares.
class Metadata {
 public:
  static constexpr size_t kMaxTypes = 100'000;
  static constexpr size_t kMaxFields = 1000;
  // Of a type or a field. A longer label or category is cut.
  static constexpr size_t kMaxNameLength = 1024;
  // Of values inside values.
  static constexpr int kMaxDepth = 32;

  // Of a metadata record's body: what follows its time, duration and id.
  static ByteSpan description_in(ByteSpan record_body);
  static Result<std::shared_ptr<const Metadata>> parse(ByteSpan description);
  static std::optional<uint64_t> parse_id(std::string_view text);

  Metadata() = default;
  // Types point to each other.
  Metadata(const Metadata&) = delete;
  Metadata& operator=(const Metadata&) = delete;

  std::string_view description() const { return description_; }
  const Element& root() const { return tree_.root; }
  bool may_be_incomplete() const { return tree_.has_remainder; }
  std::span<const Type> types() const { return types_; }
  size_t index_of(const Type& type) const { return static_cast<size_t>(&type - types_.data()); }
  // Of the zone in which the recording was made.
  Nanos utc_offset() const { return utc_offset_; }

  // Each gives null for an undeclared type. The search by name is linear: do it once a chunk. A name in the
  // package jdk also finds what JDK 9 and 10 call that event.
  const Type* find(std::string_view name) const;
  const Type* find(uint64_t id) const {
    if (id < by_small_id_.size()) return by_small_id_[id];
    const auto found = by_id_.find(id);
    return found == by_id_.end() ? nullptr : found->second;
  }
  // The type that a field, annotation or setting names.
  const Type* class_of(const Element& element) const;

 private:
  friend class MetadataParser;

  std::string description_;
  ElementTree tree_;
  std::vector<Type> types_;
  KeyMap<const Type*> by_id_;
  std::vector<const Type*> by_small_id_;
  Nanos utc_offset_ = 0;
};

// The values of one member of an annotation, which has several if it is an array.
std::vector<std::string_view> annotation_values(const Element& annotation, std::string_view member);

}  // namespace nfr::consumer
