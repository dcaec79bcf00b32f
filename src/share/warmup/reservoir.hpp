#pragma once

#include <map>
#include <random>

#include "warmup/request_file.hpp"

namespace nfr::warmup {

// A bounded, even sample of each kind of request, in which old ones slowly give way.
class Reservoir {
 public:
  explicit Reservoir(size_t per_kind) : per_kind_(per_kind) {}

  // Copies it if it is kept, and says whether it is.
  bool offer(std::string_view kind, std::string_view bytes);
  // Only into free places.
  void add_earlier(const Requests& requests);
  // The kinds take turns, so a replay that is cut short has had some of each.
  Requests requests() const;

 private:
  struct Kind {
    Requests kept;
    uint64_t offered = 0;
  };

  Kind* find(std::string_view kind);

  const size_t per_kind_;
  std::map<std::string, Kind, std::less<>> kinds_;
  size_t bytes_ = 0;
  std::minstd_rand random_{std::random_device()()};
};

}  // namespace nfr::warmup
