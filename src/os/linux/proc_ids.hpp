#pragma once

// /proc shows the ids of the namespace that mounted it. After `unshare --pid` alone, that is an outer one,
// and the recorder's own ids would name strangers there. Usually both functions change nothing.

#include "runtime/ids.hpp"

namespace nfr::os {

// Of a process or thread. 0, which /proc does not have, if it cannot be found.
int64_t id_in_proc(int64_t own_id);
// 0 for one that is outside the recorder's namespace.
int64_t own_id_of(int64_t shown);

}  // namespace nfr::os
