#pragma once

#include "jfr/consumer/datum.hpp"

namespace nfr::analysis {

// One value of a table, free of its chunk.
struct Cell {
  enum class Kind : uint8_t { kNone, kText, kBoolean, kInteger, kUnsigned, kId, kReal, kInstant, kTimespan };

  Kind kind = Kind::kNone;
  consumer::Unit unit = consumer::Unit::kNone;
  // A time is in nanoseconds.
  int64_t integer = 0;
  double real = 0;
  std::string text;

  static Cell of_text(std::string text) { return {.kind = Kind::kText, .text = std::move(text)}; }
  static Cell of_count(int64_t count) { return {.kind = Kind::kInteger, .integer = count}; }
  // A thread or a class gives its name, and a stack its top frame.
  static Cell of(const consumer::Datum& datum);

  explicit operator bool() const { return kind != Kind::kNone; }
  bool is_number() const { return kind >= Kind::kInteger && kind != Kind::kInstant; }
  double number() const { return kind == Kind::kReal ? real : static_cast<double>(integer); }
  // An absent value comes first.
  bool operator<(const Cell& other) const;

  // Safe on a terminal. An instant is shown in local time.
  std::string format() const;
};

}  // namespace nfr::analysis
