#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace nfr::report {

// Takes the next piece of a result. False ends the writing.
using TextSink = std::function<bool(std::string_view)>;

// Passes `text` on and empties it, once it is worth a write.
inline bool drain(std::string& text, const TextSink& sink) {
  constexpr size_t kWorthWriting = 64 << 10;
  if (text.size() < kWorthWriting) return true;
  const bool goes_on = sink(text);
  text.clear();
  return goes_on;
}

}  // namespace nfr::report
