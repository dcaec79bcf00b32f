#pragma once

// Further runs of nfr, which outlive this one and its console.

#include <span>
#include <string>
#include <vector>

#include "windows/system.hpp"

namespace nfr::os {

struct HelperStreams {
  HANDLE output = nullptr;
  HANDLE messages = nullptr;
};

// Its arguments are `option`, the numbers of `handles`, and `words`. It inherits those handles and the
// streams, which must all be inheritable, and no others. So nobody who reads this process's streams waits for
// it.
Result<Handle> start_helper_process(std::string_view option, std::vector<HANDLE> handles,
                                    std::span<const std::string> words = {}, HelperStreams streams = {});
// For the helper, from one of those numbers.
HANDLE inherited_handle(const std::string& word);

}  // namespace nfr::os
