#include "report/markup.hpp"

#include "utilities/unicode.hpp"

namespace nfr::report {

void append_markup_text(std::string& out, std::string_view text) {
  constexpr std::string_view kSpecial = "<>&\"'";
  constexpr std::string_view kEntities[] = {"&lt;", "&gt;", "&amp;", "&quot;", "&apos;"};
  while (!text.empty()) {
    const Character next = first_character(text);
    const uint32_t code = next.code;
    if (const size_t at = kSpecial.find(text[0]); at < kSpecial.size()) {
      out += kEntities[at];
    } else if ((code >= 0x20 && code < 0x7f) || code == '\n' || code == '\t') {
      out += text[0];
    } else {
      const bool is_allowed = (code >= 0x20 || code == '\r') && code != 0xfffe && code != 0xffff;
      out.append("&#").append(std::to_string(is_allowed ? code : kReplacement)) += ';';
    }
    text.remove_prefix(next.length);
  }
}

}  // namespace nfr::report
