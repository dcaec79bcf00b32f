#include <vector>

#include "jfr/metadata/types.hpp"
#include "utilities/chunk_header.hpp"
#include "utilities/hash_map.hpp"

namespace nfr::jfr {
namespace {

using Attributes = std::vector<std::pair<std::string, std::string>>;

std::string id_of(TypeId type) { return std::to_string(static_cast<uint32_t>(type)); }

// Writes the element tree depth first, with every text replaced by its place in a table.
class TreeWriter {
 public:
  void element(std::string_view name, const Attributes& attributes, size_t children) {
    text(name);
    put_varint(tree_, attributes.size());
    for (const auto& [key, value] : attributes) {
      text(key);
      text(value);
    }
    put_varint(tree_, children);
  }

  std::string finish() const {
    std::string out;
    put_varint(out, places_.size());
    return out + table_ + tree_;
  }

 private:
  void text(std::string_view value) {
    const auto [entry, is_new] = places_.try_emplace(std::string(value), places_.size());
    if (is_new) put_value(table_, value);
    put_varint(tree_, entry->second);
  }

  HashMap<std::string, size_t> places_;
  std::string table_;
  std::string tree_;
};

void write_annotations(TreeWriter& tree, std::span<const Annotation> annotations) {
  for (const Annotation& annotation : annotations) {
    Attributes attributes = {{"class", id_of(annotation.type)}};
    for (size_t i = 0; i < annotation.values.size(); i++) {
      const bool is_array = annotation.type == TypeId::kCategory;
      attributes.emplace_back(is_array ? "value-" + std::to_string(i) : "value", annotation.values[i]);
    }
    tree.element("annotation", attributes, 0);
  }
}

// The JDK takes any constantPool or simpleType attribute for true, so a false one is left out.
void write_type(TreeWriter& tree, const TypeDescriptor& type) {
  using enum TypeDescriptor::Kind;
  Attributes attributes = {{"name", std::string(type.name)}, {"id", id_of(type.id)}};
  if (type.kind == kSimple) attributes.emplace_back("simpleType", "true");
  if (type.kind == kAnnotation) attributes.emplace_back("superType", "java.lang.annotation.Annotation");
  if (type.kind == kEvent) attributes.emplace_back("superType", "jdk.jfr.Event");
  tree.element("class", attributes, type.fields.size() + type.annotations.size());
  for (const FieldDescriptor& field : type.fields) {
    attributes = {{"name", std::string(field.name)}, {"class", id_of(field.type)}};
    if (field.pooled) attributes.emplace_back("constantPool", "true");
    if (field.array) attributes.emplace_back("dimension", "1");
    tree.element("field", attributes, field.annotations.size());
    write_annotations(tree, field.annotations);
  }
  write_annotations(tree, type.annotations);
}

}  // namespace

std::string metadata_record(std::span<const TypeDescriptor> types, Nanos utc_offset) {
  TreeWriter tree;
  tree.element("root", {}, 2);
  tree.element("metadata", {}, types.size());
  for (const TypeDescriptor& type : types) write_type(tree, type);
  tree.element("region", {{"locale", "en_US"}, {"gmtOffset", std::to_string(utc_offset / kMillisecond)}}, 0);
  const std::string content = tree.finish();

  // The JDK skips metadata whose id it has just seen, so the id follows the content.
  const uint64_t id = MixingHash()(content) % INT32_MAX + 1;
  std::string body;
  for (const uint64_t value : {ChunkHeader::kMetadataRecord, uint64_t{0}, uint64_t{0}, id})
    put_varint(body, value);
  std::string record;
  put_record(record, body + content);
  return record;
}

}  // namespace nfr::jfr
