#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "runtime/ids.hpp"

namespace nfr {

// Rebuilds the ELF file whose header another process has mapped at `header`, for when the file itself is
// gone. `read` fills a buffer from that process, and returns how many bytes it could.
// The image has the read-only segments at their file offsets, and sections for the dynamic symbols. It holds
// nothing writable, and zeros for a large segment of code alone. Empty on failure.
std::vector<uint8_t> image_from_memory(Address header,
                                       const std::function<size_t(Address, std::span<uint8_t>)>& read);

}  // namespace nfr
