#include "runtime/host/entry.hpp"

namespace nfr::os {

std::vector<std::string> own_arguments(int count, char** values) {
  return {values + (count > 0 ? 1 : 0), values + count};
}

std::optional<int> run_as_helper(std::span<const std::string>) { return std::nullopt; }

}  // namespace nfr::os
