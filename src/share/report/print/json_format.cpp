#include "analysis/quantities.hpp"
#include "report/print/event_format.hpp"
#include "utilities/unicode.hpp"

namespace nfr::report {
namespace {

using consumer::Datum;

// To the byte as the JDK writes it, blanks at the ends of lines included.
class JsonFormat final : public EventFormat {
 public:
  using EventFormat::EventFormat;

  std::string_view opening() const override { return "{\n  \"recording\": {\n    \"events\": ["; }
  std::string_view closing() const override { return "]\n  }\n}\n"; }

 private:
  void write_event(const Datum& event, bool is_first) override {
    out += is_first ? "{\n      \"type\": " : ", {\n      \"type\": ";
    write_text(event.type()->name);
    out += ", \n      \"values\": ";
    write_struct(event, 6);
    out += "\n    }";
  }

  void write_struct(const Datum& value, size_t indent) override {
    out += '{';
    Datum::Cursor parts = value.parts();
    bool is_first = true;
    for (Datum part; next_field(parts, part); is_first = false) {
      if (!is_first) out += ", ";
      new_line(indent + 2);
      write_text(part.field()->name);
      out += ": ";
      write_value(part, indent + 2);
    }
    new_line(indent);
    out += '}';
  }

  void write_array(const Datum& array, size_t indent) {
    out += '[';
    Datum::Cursor items = array.parts();
    Datum item;
    for (uint64_t i = 0, count = shown_items(array); i < count && goes_on() && items.next(item); i++) {
      if (i > 0) out += ", ";
      write_value(item.kind() == Datum::Kind::kArray ? Datum() : item, indent);
    }
    out += ']';
  }

  void write_value(const Datum& value, size_t indent) {
    switch (value.kind()) {
      case Datum::Kind::kNull: out += "null"; break;
      case Datum::Kind::kArray: write_array(value, indent); break;
      case Datum::Kind::kStruct: write_nested(value, indent); break;
      case Datum::Kind::kBoolean: out += value.integer() != 0 ? "true" : "false"; break;
      case Datum::Kind::kInteger: write_integer(value); break;
      case Datum::Kind::kChar: write_units(std::u16string(1, static_cast<char16_t>(value.integer()))); break;
      case Datum::Kind::kString: {
        ByteReader in(value.bytes());
        if (ByteReader ahead = in; ahead.byte() == consumer::kUtf8)
          return write_text(as_text(ahead.bytes(read_varint(ahead))));
        consumer::read_utf16(in, units_);
        write_units(units_);
        break;
      }
      default:
        if (std::isfinite(value.real()))
          return analysis::append_real(out, value.real(), value.kind() == Datum::Kind::kFloat);
        out += "null";
    }
  }

  void write_integer(const Datum& value) {
    if (is_instant(value.unit())) {
      analysis::append_iso_instant(out += '"', value.time(), utc_offset());
    } else if (is_timespan(value.unit())) {
      analysis::append_iso_duration(out += '"', value.time());
    } else {
      return append_integer(value);
    }
    out += '"';
  }

  static bool is_plain(char16_t unit) {
    return unit >= 0x20 && unit < 0x7f && unit != '"' && unit != '\\' && unit != '/';
  }

  void write_text(std::string_view name) {
    if (!std::ranges::all_of(name, [](char letter) { return is_plain(static_cast<uint8_t>(letter)); }))
      return write_units(to_utf16(name));
    (out += '"').append(name) += '"';
  }

  void write_units(std::u16string_view units) {
    constexpr std::u16string_view kEscaped = u"\"\\/\b\f\n\r\t";
    constexpr std::string_view kEscapes = "\"\\/bfnrt";
    out += '"';
    for (const char16_t unit : units) {
      if (is_plain(unit)) {
        out += static_cast<char>(unit);
      } else if (const size_t at = kEscaped.find(unit); at < kEscapes.size()) {
        (out += '\\') += kEscapes[at];
      } else {
        out += "\\u";
        for (int shift = 12; shift >= 0; shift -= 4) out += "0123456789abcdef"[unit >> shift & 15];
      }
    }
    out += '"';
  }

  std::u16string units_;
};

}  // namespace

std::unique_ptr<EventFormat> make_json_format(std::string& out, size_t stack_depth) {
  return std::make_unique<JsonFormat>(out, stack_depth);
}

}  // namespace nfr::report
