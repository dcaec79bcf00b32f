#include "utilities/unicode.hpp"

namespace nfr {

Character first_character(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  if (lead < 0x80) return {lead, 1, true};
  if (lead < 0xc2 || lead > 0xf4) return {};
  const size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
  // The second byte rules out stretched encodings, and codes above U+10FFFF.
  uint8_t lowest = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
  uint8_t highest = lead == 0xf4 ? 0x8f : 0xbf;
  uint32_t code = lead & (0x7f >> length);
  for (size_t i = 1; i < length; i++) {
    const uint8_t part = i < text.size() ? static_cast<uint8_t>(text[i]) : 0;
    if (part < lowest || part > highest) return {.length = i};
    code = code << 6 | (part & 0x3f);
    lowest = 0x80;
    highest = 0xbf;
  }
  const bool is_surrogate = code >= 0xd800 && code < 0xe000;
  return {is_surrogate ? kReplacement : code, length, !is_surrogate};
}

void append_utf8(std::string& out, uint32_t code) {
  constexpr uint8_t kLeadBits[] = {0, 0xc0, 0xe0, 0xf0};
  int trailing = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  out.push_back(static_cast<char>(kLeadBits[trailing] | code >> (6 * trailing)));
  while (trailing-- > 0) out.push_back(static_cast<char>(0x80 | (code >> (6 * trailing) & 0x3f)));
}

std::u16string to_utf16(std::string_view utf8) {
  std::u16string units;
  while (!utf8.empty()) {
    const Character next = first_character(utf8);
    if (next.code >= 0x10000) units += static_cast<char16_t>(0xd800 | (next.code - 0x10000) >> 10);
    units += static_cast<char16_t>(next.code >= 0x10000 ? 0xdc00 | (next.code & 0x3ff) : next.code);
    utf8.remove_prefix(next.length);
  }
  return units;
}

}  // namespace nfr
