#pragma once

// What tells the agents of the recorder's death; see AgentMemory::tie_lifeline. A recorder that goes on as a
// copy of itself drops its lifelines before it splits, and the copy picks them up.

namespace nfr::os {

void drop_lifelines();
void pick_up_lifelines();

}  // namespace nfr::os
