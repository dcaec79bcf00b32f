#pragma once

#include <string>
#include <utility>
#include <vector>

#include "utilities/bytes.hpp"
#include "utilities/result.hpp"

namespace nfr::consumer {

// A chunk describes its types as a tree that is much like XML.
struct Element {
  std::string_view name;
  std::vector<std::pair<std::string_view, std::string_view>> attributes;
  std::vector<Element> children;

  // Empty if it is absent.
  std::string_view attribute(std::string_view key) const;
};

struct ElementTree {
  static constexpr size_t kMaxStrings = 1'000'000;
  // Elements and attributes together.
  static constexpr size_t kMaxParts = 2'000'000;
  static constexpr int kMaxDepth = 32;

  // What the elements point into.
  std::vector<std::string> strings;
  Element root;
  // Bytes follow the tree. Its writer may have left them, or damage may have ended it early.
  bool has_remainder = false;

  // `description` is a metadata record from its string count on. An error is worded like "is malformed".
  Status parse(ByteSpan description);
};

// The inverse of ElementTree::parse.
std::string encode_elements(const Element& root);

}  // namespace nfr::consumer
