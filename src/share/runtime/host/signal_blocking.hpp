#pragma once

namespace nfr::os {

// The calling thread takes no signals from now on.
void block_signals();

}  // namespace nfr::os
