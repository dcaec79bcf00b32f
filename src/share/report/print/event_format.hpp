#pragma once

#include "jfr/consumer/datum.hpp"

namespace nfr::report {

// Spells out events, with every constant in full. Constants can refer to themselves, or to others so often
// that no output would hold them: this base keeps the limits, and remembers the text of those that recur.
class EventFormat {
 public:
  static constexpr size_t kMaxNesting = 1024;
  static constexpr size_t kMaxEventSize = 32 << 20;

  EventFormat(std::string& out, size_t stack_depth) : out(out), stack_depth_(stack_depth) {}
  virtual ~EventFormat() = default;

  virtual std::string_view opening() const { return ""; }
  virtual std::string_view closing() const { return ""; }

  void begin_chunk(const consumer::Chunk& chunk);
  // False if it is beyond the limits. Part of it has then been appended. Each substitute is shown in place of
  // the event's value of the same field.
  bool append(const consumer::Datum& event, std::span<const consumer::Datum> substitutes, bool is_first);

 protected:
  virtual void write_event(const consumer::Datum& event, bool is_first) = 0;
  // What write_nested calls.
  virtual void write_struct(const consumer::Datum& value, size_t indent) = 0;

  // For a struct inside an event.
  void write_nested(const consumer::Datum& value, size_t indent);
  // False once the event is beyond the limits, when writing should stop.
  bool goes_on() {
    is_refused_ |= out.size() - event_start_ > kMaxEventSize;
    return !is_refused_;
  }
  // False also when writing should stop.
  bool next_field(consumer::Datum::Cursor& fields, consumer::Datum& field) {
    if (!goes_on() || !fields.next(field)) return false;
    for (const consumer::Datum& substitute : substitutes_) {
      if (substitute.field() == field.field()) field = substitute;
    }
    return true;
  }
  // Of an array of frames, only the first few.
  uint64_t shown_items(const consumer::Datum& array) const;
  size_t stack_depth() const { return stack_depth_; }
  Nanos utc_offset() const { return utc_offset_; }
  void new_line(size_t indent) { (out += '\n').append(indent, ' '); }
  void append_integer(const consumer::Datum& value);

  std::string& out;

 private:
  struct Remembered {
    uint32_t start;
    uint32_t size;
  };

  const size_t stack_depth_;
  Nanos utc_offset_ = 0;
  const uint8_t* chunk_start_ = nullptr;
  size_t event_start_ = 0;
  bool is_refused_ = false;
  std::span<const consumer::Datum> substitutes_;
  // The structs that are being written, outermost first.
  std::vector<std::pair<const uint8_t*, const consumer::Type*>> path_;
  // By place in the chunk and indentation.
  consumer::KeyMap<Remembered> remembered_;
  std::string remembered_texts_;
  std::array<std::pair<uint64_t, std::string>, 512> recent_stacks_{};
};

std::unique_ptr<EventFormat> make_text_format(std::string& out, size_t stack_depth, bool is_exact);
std::unique_ptr<EventFormat> make_json_format(std::string& out, size_t stack_depth);
std::unique_ptr<EventFormat> make_xml_format(std::string& out, size_t stack_depth);

}  // namespace nfr::report
