#include "report/print/declarations.hpp"

#include <fmt/format.h>

#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::report {
namespace {

using consumer::Element;
using consumer::Field;
using consumer::Metadata;
using consumer::Type;

// Any number of annotations can name one huge string.
constexpr size_t kMaxDeclarations = 64 * kMegabyte;

class DeclarationWriter {
 public:
  DeclarationWriter(const Metadata& metadata, size_t room) : metadata_(metadata), room_(room) {}

  // Nothing if there is no room for it.
  std::optional<std::string> write(const Type& type) {
    if (type.name != type.simple_name()) put(fmt::format("@Name(\"{}\")\n", type.name));
    put_annotations(*type.element, "");
    put(fmt::format("class {}", type.simple_name()));
    if (const std::string_view parent = type.element->attribute("superType"); !parent.empty()) {
      put(" extends ");
      put(parent);
    }
    put(" {\n");
    for (const Field& field : type.fields) {
      if (&field != type.fields.data()) put("\n");
      put_annotations(*field.element, "  ");
      const Type* shown =
          field.type != nullptr && field.type->is_simple ? field.type->fields[0].type : field.type;
      put(fmt::format("  {}{} {};\n", shown != nullptr ? shown->simple_name() : "?",
                      field.is_array ? "[]" : "", field.name));
    }
    put("}\n\n");
    return has_room() ? std::optional(std::move(text_)) : std::nullopt;
  }

 private:
  bool has_room() const { return text_.size() <= room_; }

  void put(std::string_view text) {
    if (has_room()) append_printable(text_, text, "\n");
  }

  void put_annotations(const Element& owner, std::string_view indent) {
    for (const Element& annotation : owner.children) {
      const Type* kind = annotation.name == "annotation" ? metadata_.class_of(annotation) : nullptr;
      if (kind == nullptr || kind->name == "jdk.jfr.Name" || !has_room()) continue;
      put(fmt::format("{}@{}", indent, kind->simple_name()));
      for (const Field& member : kind->fields) {
        put(&member == kind->fields.data() ? "(" : ", ");
        if (kind->fields.size() > 1) put(std::string(member.name) + '=');
        put_values(member, annotation);
      }
      put(kind->fields.empty() ? "\n" : ")\n");
    }
  }

  void put_values(const Field& member, const Element& annotation) {
    room_ -= std::min(room_, annotation.attributes.size());
    if (!has_room()) return;
    const std::vector<std::string_view> values = consumer::annotation_values(annotation, member.name);
    const std::string_view quote = member.encoding == consumer::Encoding::kString ? "\"" : "";
    if (values.size() != 1) put("{");
    for (size_t i = 0; i < values.size(); i++) {
      for (const std::string_view part : {std::string_view(i > 0 ? ", " : ""), quote, values[i], quote})
        put(part);
    }
    if (values.size() != 1) put("}");
  }

  const Metadata& metadata_;
  size_t room_;
  std::string text_;
};

}  // namespace

Status Declarations::add(const Metadata& metadata) {
  size_t room = kMaxDeclarations;
  for (const Type& type : metadata.types()) {
    if (!selection_.is_empty() && !(type.is_event && selection_.accepts(type))) continue;
    const std::string_view parent = type.element->attribute("superType");
    const int kind = parent.empty() ? 0 : type.is_event ? 3 : parent == "jdk.jfr.SettingControl" ? 2 : 1;
    Order order(kind, type.name.substr(0, type.name.size() - type.simple_name().size()), type.name);
    if (texts_.contains(order)) continue;
    std::optional<std::string> text = DeclarationWriter(metadata, room).write(type);
    if (!text)
      return Error{fmt::format("its types take more than {} to show", format_size(kMaxDeclarations))};
    room -= text->size();
    texts_.emplace(std::move(order), std::move(*text));
  }
  return {};
}

void Declarations::write(const TextSink& sink) const {
  for (const auto& [order, text] : texts_) {
    if (!sink(text)) return;
  }
}

}  // namespace nfr::report
