#pragma once

#include "runtime/ids.hpp"

namespace nfr {

// The address that a function returns to, from the word that it was given or has saved.
Address pd_return_address(Address word);

}  // namespace nfr
