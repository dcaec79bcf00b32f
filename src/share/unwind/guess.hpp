#pragma once

// Ways to a caller for code that has no unwind data.

#include "runtime/cpu/call_site.hpp"
#include "symbols/module_map.hpp"
#include "unwind/step.hpp"

namespace nfr {

std::optional<CallSite> call_before(Address return_address, const MappedModule& mapped);

// Follows the frame pointer if it leads to something that looks like a frame.
std::optional<WalkPosition> caller_by_frame_pointer(const WalkPosition& position, const StackSample& sample,
                                                    const ModuleMap& modules);

// Whether `word` follows a call that could have led to `callee`. It may still be a stale one.
bool could_return_from(Address word, Address callee, const ModuleMap& modules);

// Whether `target` is where the function that holds `pc` begins, by its unwind data or its symbol.
bool starts_function_of(Address target, Address pc, const MappedModule& mapped);

// For the frame that was interrupted: the caller in its link register, if a call that leads here has put it
// there. The function is taken to have no frame.
std::optional<WalkPosition> caller_by_link_register(const WalkPosition& position, const Frame& registers,
                                                    const ModuleMap& modules);

// By its name, so not in a static program.
bool is_c_library(const Module& module);

// Whether it is the C library's function in which a new thread begins.
bool begins_threads(const Module& module, Address address);

bool is_at_entry_point(Address pc, const MappedModule& mapped);

// Whether a thread or coroutine begins at `pc`, which has no unwind data.
bool is_entry_code(Address pc, bool is_caller, const ModuleMap& modules);

}  // namespace nfr
