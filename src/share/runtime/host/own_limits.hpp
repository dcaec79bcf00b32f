#pragma once

// What the system allows this process. A recorder inherits the limits of the service that it records.

#include <cstddef>
#include <cstdint>
#include <optional>

namespace nfr::os {

// Each is empty where there is no limit.
struct OwnLimits {
  std::optional<uint64_t> address_space;
  // Private memory that can be written.
  std::optional<uint64_t> data;
  std::optional<uint64_t> descriptors;
  // Processes and threads, of the whole user.
  std::optional<uint64_t> tasks;
};

OwnLimits own_limits();

// Whether this many bytes more could be mapped now.
bool has_address_space(size_t size);

}  // namespace nfr::os
