#pragma once

#include <map>
#include <string>

#include "jfr/consumer/chunk.hpp"

namespace nfr::report {

// How many records of each type a recording holds, and their size.
class Summary {
 public:
  void add(const consumer::Chunk& chunk);
  // In the shape of the JDK's `jfr summary`.
  std::string format() const;

 private:
  using Tally = consumer::Chunk::Tally;

  void count(std::string_view type_name, const Tally& more);

  ChunkHeader first_header_;
  uint64_t chunks_ = 0;
  Nanos duration_ = 0;
  std::map<std::string, Tally, std::less<>> tallies_;
};

}  // namespace nfr::report
