#include "jfr/consumer/element.hpp"

#include <fmt/format.h>

#include <map>

#include "jfr/consumer/encoding.hpp"

namespace nfr::consumer {
namespace {

class ElementParser {
 public:
  ElementParser(ElementTree& tree, ByteSpan description) : tree_(tree), in_(description) {}

  Status parse() {
    const uint64_t count = read_count(in_);
    if (count > ElementTree::kMaxStrings)
      return Error{fmt::format("has more than {} strings", ElementTree::kMaxStrings)};
    std::string storage;
    for (uint64_t i = 0; i < count && in_.ok(); i++) tree_.strings.emplace_back(read_string(in_, storage));
    read_element(tree_.root, 0);
    tree_.has_remainder = !in_.at_end();
    return in_.ok() ? Status() : Error{problem_};
  }

 private:
  void refuse(std::string problem) {
    if (in_.ok()) problem_ = std::move(problem);
    in_.fail();
  }

  std::string_view next_string() {
    const uint64_t index = read_varint(in_);
    if (index < tree_.strings.size()) return tree_.strings[index];
    in_.fail();
    return {};
  }

  size_t count_of_parts() {
    const uint64_t count = read_count(in_);
    if ((parts_ += count) <= ElementTree::kMaxParts) return count;
    refuse(fmt::format("has more than {} elements and attributes", ElementTree::kMaxParts));
    return 0;
  }

  void read_element(Element& element, int depth) {
    if (depth > ElementTree::kMaxDepth) return refuse("is nested too deeply");
    element.name = next_string();
    element.attributes.resize(count_of_parts());
    for (auto& [key, value] : element.attributes) {
      key = next_string();
      value = next_string();
    }
    element.children.resize(count_of_parts());
    for (Element& child : element.children) {
      if (in_.ok()) read_element(child, depth + 1);
    }
  }

  ElementTree& tree_;
  ByteReader in_;
  uint64_t parts_ = 0;
  std::string problem_ = "is malformed";
};

struct ElementEncoder {
  std::map<std::string_view, size_t> places;
  std::string strings;
  std::string tree;

  void put(std::string_view text) {
    const auto [entry, is_new] = places.try_emplace(text, places.size());
    if (is_new) put_string(strings, text);
    put_varint(tree, entry->second);
  }

  void put(const Element& element) {
    put(element.name);
    put_varint(tree, element.attributes.size());
    for (const auto& [key, value] : element.attributes) {
      put(key);
      put(value);
    }
    put_varint(tree, element.children.size());
    for (const Element& child : element.children) put(child);
  }
};

}  // namespace

std::string_view Element::attribute(std::string_view key) const {
  for (const auto& [candidate, value] : attributes) {
    if (candidate == key) return value;
  }
  return {};
}

Status ElementTree::parse(ByteSpan description) { return ElementParser(*this, description).parse(); }

std::string encode_elements(const Element& root) {
  ElementEncoder encoder;
  encoder.put(root);
  std::string out;
  put_varint(out, encoder.places.size());
  return out + encoder.strings + encoder.tree;
}

}  // namespace nfr::consumer
