#pragma once

namespace nfr::agent_port {

// syscall(SYS_futex, ...), by which Rust's Mutex waits and wakes. The build with hooks times it.
long hooked_futex(long word, long operation, long value, long timeout, long other_word, long mask);

}  // namespace nfr::agent_port
