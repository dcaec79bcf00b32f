#include <fmt/format.h>

#include "analysis/quantities.hpp"
#include "analysis/well_known.hpp"
#include "report/print/event_format.hpp"
#include "utilities/text.hpp"
#include "utilities/unicode.hpp"

namespace nfr::report {
namespace {

using consumer::Datum;
using consumer::Unit;

class TextFormat final : public EventFormat {
 public:
  TextFormat(std::string& text, size_t depth, bool is_exact)
      : EventFormat(text, depth), is_exact_(is_exact) {}

 private:
  void write_event(const Datum& event, bool) override {
    event_ = event;
    append_printable(out, event.type()->name);
    out += " {";
    Datum thread;
    Datum stack;
    Datum::Cursor parts = event.parts();
    for (Datum part; next_field(parts, part);) {
      const std::string_view name = part.field()->name;
      if (name == "eventThread") {
        thread = part;
      } else if (name == "stackTrace") {
        stack = part;
      } else if (name != "duration" || part.kind() != Datum::Kind::kInteger || part.integer() != 0) {
        write_field(part, 2);
      }
    }
    if (thread) write_field(thread, 2);
    if (stack) write_field(stack, 2);
    out += "\n}\n\n";
  }

  void write_field(const Datum& value, size_t indent) {
    new_line(indent);
    append_printable(out, value.field()->name);
    out += " = ";
    write_value(value, indent);
  }

  void write_value(const Datum& value, size_t indent) {
    switch (value.kind()) {
      case Datum::Kind::kNull: out += "N/A"; break;
      case Datum::Kind::kArray: write_array(value, indent); break;
      case Datum::Kind::kStruct:
        // Its text depends on the event, and must not be remembered.
        if (analysis::well_known(value.type()) == analysis::WellKnown::kOldObject)
          return write_old_object(value, indent);
        return write_nested(value, indent);
      case Datum::Kind::kString: write_quoted(value.text(storage_)); break;
      case Datum::Kind::kBoolean: out += value.integer() != 0 ? "true" : "false"; break;
      case Datum::Kind::kChar:
        storage_.clear();
        append_utf8(storage_, static_cast<uint32_t>(value.integer()));
        append_printable(out, storage_);
        break;
      default: write_number(value);
    }
  }

  void write_quoted(std::string_view text) {
    append_printable(out += '"', text, "\n\t");
    out += '"';
  }

  void write_array(const Datum& array, size_t indent) {
    out += '[';
    Datum::Cursor items = array.parts();
    Datum item;
    for (uint64_t left = shown_items(array); left > 0 && goes_on() && items.next(item); left--) {
      new_line(indent + 2);
      write_value(item.kind() == Datum::Kind::kArray ? Datum() : item, indent + 2);
      if (left > 1) out += ", ";
    }
    new_line(indent);
    out += ']';
  }

  void write_struct(const Datum& value, size_t indent) override {
    switch (analysis::well_known(value.type())) {
      case analysis::WellKnown::kThread: return write_thread(value);
      case analysis::WellKnown::kThreadGroup: return write_quoted(value["name"].text(storage_));
      case analysis::WellKnown::kClass: return write_class(value);
      case analysis::WellKnown::kMethod: return append_printable(out, analysis::method_signature(value));
      case analysis::WellKnown::kStack: return write_stack(value, indent);
      case analysis::WellKnown::kClassLoader:
        if (!value["type"]) return append_printable(out, "null");
        return append_printable(out, fmt::format("{} (id = {})", analysis::class_name(value["type"]),
                                                 static_cast<int64_t>(value.key().value_or(0))));
      default: break;
    }
    out += '{';
    Datum::Cursor parts = value.parts();
    for (Datum part; next_field(parts, part);) write_field(part, indent + 2);
    new_line(indent);
    out += '}';
  }

  void write_thread(const Datum& thread) {
    const bool is_java = thread["javaThreadId"].integer() > 0;
    const Datum name = thread[is_java ? "javaName" : "osName"];
    write_quoted(name ? name.text(storage_) : "null");
    const char* id = is_java ? "javaThreadId" : "osThreadId";
    out += fmt::format(" ({} = {}{})", id, thread[id].integer(),
                       is_java && thread["virtual"].integer() != 0 ? ", virtual" : "");
  }

  void write_class(const Datum& type) {
    const Datum loader = type["classLoader"];
    const std::string loader_name = loader["name"]   ? loader["name"].text(analysis::kMaxShownName)
                                    : loader["type"] ? analysis::class_name(loader["type"])
                                                     : "null";
    append_printable(out, fmt::format("{} (classLoader = {})", analysis::class_name(type), loader_name));
  }

  void write_stack(const Datum& stack, size_t indent) {
    out += '[';
    Datum::Cursor frames = stack["frames"].parts();
    size_t shown = 0;
    size_t examined = 0;
    for (Datum frame; shown < stack_depth() && goes_on() && frames.next(frame); examined++) {
      const Datum method = frame["method"];
      if (method["hidden"].integer() != 0) continue;
      new_line(indent + 2);
      write_value(method.kind() == Datum::Kind::kStruct ? method : Datum(), indent + 2);
      if (const Datum line = frame["lineNumber"]; line && line.integer() >= 0) {
        out += " line: ";
        append_integer(line);
      }
      shown++;
    }
    if (stack["truncated"].integer() != 0 || examined == stack_depth()) {
      new_line(indent + 2);
      out += "...";
    }
    new_line(indent);
    out += ']';
  }

  // A leaked object, and the chain of references that keeps it alive.
  void write_old_object(Datum object, size_t indent) {
    out += " [";
    int64_t length = event_["arrayElements"] ? event_["arrayElements"].integer() : -1;
    std::string holder;
    for (size_t links = 0; object && links < kMaxNesting && goes_on(); links++) {
      new_line(indent + 2);
      const Datum description = object["description"];
      append_printable(out, holder + analysis::class_name(object["type"], length) + (description ? " " : "") +
                                description.text(analysis::kMaxShownName));
      const Datum referrer = object["referrer"];
      if (referrer["skip"].integer() > 0) {
        new_line(indent + 2);
        out += "...";
      }
      const Datum array = referrer["array"];
      length = array ? array["size"].integer() : -1;
      holder = referrer["field"] ? referrer["field"]["name"].text(analysis::kMaxShownName)
               : array           ? fmt::format("[{}]", array["index"].integer())
                                 : "";
      if (!holder.empty()) holder += " : ";
      object = referrer["object"];
    }
    new_line(indent);
    out += ']';
  }

  static bool is_unknown(const Datum& value) {
    if (value.kind() != Datum::Kind::kInteger) return std::isnan(value.real()) || value.real() == -INFINITY;
    if (is_instant(value.unit()) || is_timespan(value.unit()))
      return value.time() == consumer::WideTime::lowest();
    const bool is_int = value.type()->primitive == consumer::Primitive::kInt;
    return !value.is_unsigned() && value.integer() == (is_int ? INT32_MIN : INT64_MIN);
  }

  void write_number(const Datum& value) {
    const bool is_integer = value.kind() == Datum::Kind::kInteger;
    const Unit unit = value.unit();
    const bool is_rounded = unit != Unit::kNone && value.field()->unit_is_content_type;
    const int64_t whole = is_integer ? value.integer() : consumer::to_integer(value.real());
    if (is_unknown(value)) {
      out += "N/A";
    } else if (is_integer && is_instant(unit)) {
      if (!is_rounded) return analysis::append_iso_instant(out, value.time(), utc_offset());
      out += analysis::time_of_day(value.time(), utc_offset(), is_exact_ ? 9 : 3) + " (" +
             analysis::date_of(value.time(), utc_offset()) + ')';
    } else if (is_integer && is_timespan(unit)) {
      if (!is_rounded) return analysis::append_iso_duration(out, value.time());
      out += value.time() == consumer::WideTime::highest()
                 ? "Forever"
                 : (is_exact_ ? analysis::exact_timespan : analysis::rounded_timespan)(value.time());
    } else if (is_rounded && unit >= Unit::kBytes && unit <= Unit::kBitsPerSecond) {
      out += analysis::data_amount(whole, unit, is_exact_);
    } else if (is_rounded && unit == Unit::kShare) {
      out += analysis::fixed_point(100 * value.real(), is_exact_ ? 9 : 2) + '%';
    } else if (is_rounded && unit == Unit::kAddress) {
      out += fmt::format("0x{:08X}", static_cast<uint64_t>(whole));
    } else {
      is_integer ? append_integer(value)
                 : analysis::append_real(out, value.real(), value.kind() == Datum::Kind::kFloat);
      if (is_rounded && unit == Unit::kHertz) out += " Hz";
    }
  }

  const bool is_exact_;
  Datum event_;
  std::string storage_;
};

}  // namespace

std::unique_ptr<EventFormat> make_text_format(std::string& out, size_t stack_depth, bool is_exact) {
  return std::make_unique<TextFormat>(out, stack_depth, is_exact);
}

}  // namespace nfr::report
