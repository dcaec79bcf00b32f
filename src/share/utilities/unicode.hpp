#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace nfr {

inline constexpr uint32_t kReplacement = 0xfffd;

struct Character {
  uint32_t code = kReplacement;
  // In bytes. Of what is not UTF-8, as many as could have begun one character.
  size_t length = 1;
  bool is_valid = false;
};

// `text` is not empty.
Character first_character(std::string_view text);
void append_utf8(std::string& out, uint32_t code);
std::u16string to_utf16(std::string_view utf8);

}  // namespace nfr
