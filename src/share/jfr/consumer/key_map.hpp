#pragma once

#include <random>

#include "utilities/hash_map.hpp"

namespace nfr::consumer {

// A file chooses its own keys. Were the hash known, it could make them collide, and a flat table answers
// collisions by growing without end.
class SaltedHash {
 public:
  size_t operator()(uint64_t key) const { return MixingHash()(MixingHash()(key ^ salt_)); }

 private:
  static uint64_t process_salt() {
    static const uint64_t salt = [] {
      std::random_device source;
      return uint64_t{source()} << 32 | source();
    }();
    return salt;
  }

  uint64_t salt_ = process_salt();
};

// Its order differs from run to run, and must not show in any output.
template <typename Value>
using KeyMap = tsl::robin_map<uint64_t, Value, SaltedHash>;

}  // namespace nfr::consumer
