// The std::filesystem::path of GCC 12 writes narrow text as UTF-8, but reads it with mbrtowc, and msvcrt has
// no locale for UTF-8. So the linker sends the library's calls here.

#include <cwchar>

#include "windows/system.hpp"

// A letter that takes two UTF-16 units gives the first for three of its bytes, and the second for the last.
extern "C" size_t __wrap_mbrtowc(wchar_t* into, const char* text, size_t size, std::mbstate_t* state) {
  constexpr wchar_t kReplacement = 0xfffd;
  if (size == 0) return static_cast<size_t>(-2);
  const auto give = [&](wchar_t unit, size_t length) {
    if (into != nullptr) *into = unit;
    return unit == L'\0' ? 0 : length;
  };
  if (state != nullptr && *state != 0) return give(static_cast<wchar_t>(std::exchange(*state, 0)), 1);
  const auto lead = static_cast<uint8_t>(*text);
  const int length = lead < 0xc0 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  wchar_t units[2];
  const int count = static_cast<size_t>(length) > size
                        ? 0
                        : MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text, length, units, 2);
  // A failure would become an exception.
  if (count == 0 || (count == 2 && state == nullptr)) return give(kReplacement, 1);
  if (count == 2) *state = units[1];
  return give(units[0], static_cast<size_t>(count == 2 ? 3 : length));
}
