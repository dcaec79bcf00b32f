#pragma once

#include <span>

namespace nfr::agent_port {

// Starts a recorder for this process and waits until it is ready. It is no child of the process and leaves
// no descriptor in it. `options` is an entry from options_entry(), or null.
//
// Stores the recorder's address in `address`, or nothing if it has no more to do. If the recorder refuses,
// which it explains itself, this ends the program.
void start_recorder(const char* options, std::span<const char* const> flags, bool already_recorded,
                    std::span<char> address);

}  // namespace nfr::agent_port
