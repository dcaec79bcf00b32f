#pragma once

namespace nfr::agent {

// In a forked child, which does not have the threads that were waiting.
void forget_waiters();

}  // namespace nfr::agent
