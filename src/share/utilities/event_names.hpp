#pragma once

// The names that a recording can hold. One type name that is no Java class name makes the JDK refuse the
// file.

#include <algorithm>
#include <span>
#include <string_view>

namespace nfr {

inline constexpr size_t kMaxEventNameLength = 200;
// Of a name once it is mapped.
inline constexpr size_t kEventNameRoom = 2 * kMaxEventNameLength + 2;

// `words` has a space on both sides of each.
inline bool is_among(std::string_view word, std::string_view words) {
  for (size_t at = 0; !word.empty() && (at = words.find(word, at + 1)) < words.size();) {
    if (words[at - 1] == ' ' && words[at + word.size()] == ' ') return true;
  }
  return false;
}

// The JVM's and nfr's own events, and other profilers' samples.
inline bool is_reserved_event_name(std::string_view name) {
  return name.find('.') < name.size() &&
         is_among({name.data(), name.find('.')}, " jdk java nfr profiler datadog ");
}

enum class NameOf { kType, kField };

// Anything but ASCII letters, digits and a type's dots becomes '_'. A part that is empty or starts with a
// digit gets one in front, and a reserved word one behind. A mapped name maps to itself. Empty if the name
// is, or is too long.
inline std::string_view map_event_name(std::string_view name, NameOf what,
                                       std::span<char, kEventNameRoom> room) {
  constexpr std::string_view kFields = " startTime duration eventThread stackTrace ";
  constexpr std::string_view kKeywords =
      " _ abstract assert boolean break byte case catch char class const continue default do double else "
      "enum extends "
      "false final finally float for goto if implements import instanceof int interface long native new null "
      "package "
      "private protected public return short static strictfp super switch synchronized this throw throws "
      "transient "
      "true try void volatile while ";
  size_t size = 0;
  size_t part = 0;
  for (size_t at = 0; at <= name.size() && !name.empty(); at++) {
    if (size + 3 > room.size()) return {};
    const char letter = at < name.size() ? name[at] : '\0';
    const bool ends_part = at == name.size() || (letter == '.' && what == NameOf::kType);
    const bool is_digit = letter >= '0' && letter <= '9';
    if (size == part && (ends_part || is_digit)) room[size++] = '_';
    if (ends_part && is_among({&room[part], size - part}, what == NameOf::kType ? kKeywords : kFields))
      room[size++] = '_';
    const bool is_letter = (letter | 0x20) >= 'a' && (letter | 0x20) <= 'z';
    if (at < name.size()) room[size++] = ends_part || is_digit || is_letter ? letter : '_';
    if (ends_part) part = size;
  }
  return {room.data(), size <= kMaxEventNameLength ? size : 0};
}

}  // namespace nfr
