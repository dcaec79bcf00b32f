#pragma once

#include <string>
#include <vector>

#include "utilities/result.hpp"

namespace nfr::jfr {

struct Assembly {
  std::string directory;
  uint64_t chunks = 0;
  uint64_t size = 0;
  // One for each file that could not be used, wholly or in part.
  std::vector<Error> left_out;
};

// Joins the chunks of a repository, oldest first. A chunk whose writer was killed is cut back to its last
// flush. `repository` may also be the directory that holds just one.
Result<Assembly> assemble(const std::string& repository, const std::string& output);

}  // namespace nfr::jfr
