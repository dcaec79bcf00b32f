#pragma once

// Go runs C code, its collector and the vDSO on the thread's own stack. Their callers lie on the goroutine's.

#include <functional>

#include "symbols/module_map.hpp"
#include "unwind/stack_sample.hpp"

namespace nfr {

// Returns how many bytes it has read.
using ReadStoppedMemory = std::function<size_t(Address, std::span<uint8_t>)>;

std::optional<MappedModule> find_go_code(const ModuleMap& modules);

// For a thread that still stands where `sample` was copied. Empty if that shows no switch of stacks. It only
// chooses what to copy: the walker checks the calls. Any thread may use it.
OtherStack copy_goroutine_stack(const StackSample& sample, const MappedModule& go,
                                const ReadStoppedMemory& read);

}  // namespace nfr
