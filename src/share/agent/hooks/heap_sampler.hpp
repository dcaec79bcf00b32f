#pragma once

namespace nfr::agent {

// The calling thread draws its distance anew. Or a forked child would sample the same block as its parent.
void restart_heap_sampling();

}  // namespace nfr::agent
