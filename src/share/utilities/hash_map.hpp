#pragma once

#include <tsl/robin_map.h>

#include <cstdint>
#include <string_view>
#include <utility>

namespace nfr {

// The table masks the low bits, which addresses and the standard identity hash leave alike.
struct MixingHash {
  using is_transparent = void;

  size_t operator()(uint64_t value) const {
    value *= 0x9e3779b97f4a7c15;
    return static_cast<size_t>(value ^ value >> 32);
  }
  size_t operator()(std::pair<uint64_t, uint64_t> pair) const {
    return (*this)(pair.first * 0xff51afd7ed558ccd + pair.second);
  }
  size_t operator()(std::string_view text) const { return std::hash<std::string_view>{}(text); }
};

// An insertion moves the elements: keep no reference across one.
template <typename Key, typename Value>
using HashMap = tsl::robin_map<Key, Value, MixingHash, std::equal_to<>>;

// For a cache with large entries that is seldom hot: touching fresh memory costs it more than probing does.
template <typename Map>
Map dense_map() {
  Map map;
  map.max_load_factor(0.9F);
  return map;
}

}  // namespace nfr
