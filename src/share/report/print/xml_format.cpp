#include "analysis/quantities.hpp"
#include "report/markup.hpp"
#include "report/print/event_format.hpp"
#include "utilities/unicode.hpp"

namespace nfr::report {
namespace {

using consumer::Datum;

class XmlFormat final : public EventFormat {
 public:
  using EventFormat::EventFormat;

  std::string_view opening() const override {
    return "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
           "<recording xmlns:xsi=\"http://www.w3.org/2001/XMLSchema-instance\">\n  <events>\n";
  }
  std::string_view closing() const override { return "  </events>\n</recording>\n"; }

 private:
  void write_event(const Datum& event, bool) override {
    append_markup_text(out += "    <event type=\"", event.type()->name);
    out += "\">";
    write_struct(event, 4);
    out += "\n    </event>\n\n";
  }

  void write_struct(const Datum& value, size_t indent) override {
    Datum::Cursor parts = value.parts();
    for (Datum part; next_field(parts, part);) write_element(part, "name", part.field()->name, indent + 2);
  }

  void write_items(const Datum& array, size_t indent) {
    Datum::Cursor items = array.parts();
    Datum item;
    for (uint64_t i = 0, count = shown_items(array); i < count && goes_on() && items.next(item); i++)
      write_element(item.kind() == Datum::Kind::kArray ? Datum() : item, "index", std::to_string(i),
                    indent + 2);
  }

  void write_element(const Datum& value, std::string_view attribute, std::string_view name, size_t indent) {
    const consumer::Type* type = value.type();
    const bool is_array = value.kind() == Datum::Kind::kArray;
    const bool is_struct = type != nullptr && !type->fields.empty() && !type->is_simple;
    const std::string_view tag = is_array ? "array" : is_struct ? "struct" : "value";
    new_line(indent);
    append_markup_text(out.append("<").append(tag).append(" ").append(attribute).append("=\""), name);
    if (is_array) out.append("\" size=\"").append(std::to_string(value.size()));
    out += value ? "\">" : "\" xsi:nil=\"true\"/>";
    if (!value) return;
    if (is_array || is_struct) {
      is_array ? write_items(value, indent) : write_nested(value, indent);
      new_line(indent);
    } else {
      write_scalar(value);
    }
    out.append("</").append(tag) += '>';
  }

  void write_scalar(const Datum& value) {
    switch (value.kind()) {
      case Datum::Kind::kString: append_markup_text(out, value.text(storage_)); break;
      case Datum::Kind::kBoolean: out += value.integer() != 0 ? "true" : "false"; break;
      case Datum::Kind::kChar:
        storage_.clear();
        append_utf8(storage_, static_cast<uint32_t>(value.integer()));
        append_markup_text(out, storage_);
        break;
      case Datum::Kind::kInteger:
        if (is_instant(value.unit())) return analysis::append_iso_instant(out, value.time(), utc_offset());
        return is_timespan(value.unit()) ? analysis::append_iso_duration(out, value.time())
                                         : append_integer(value);
      case Datum::Kind::kStruct: break;
      default: analysis::append_real(out, value.real(), value.kind() == Datum::Kind::kFloat);
    }
  }

  std::string storage_;
};

}  // namespace

std::unique_ptr<EventFormat> make_xml_format(std::string& out, size_t stack_depth) {
  return std::make_unique<XmlFormat>(out, stack_depth);
}

}  // namespace nfr::report
