#pragma once

// What the POSIX recorder needs from one operating system about its own process.

namespace nfr::os {

// Closes every descriptor from `first` up but `kept`.
void close_descriptors_from(int first, int kept);
// The name that process lists show.
void set_process_name(const char* name);
void forbid_core_dump();
// The recorder holds a descriptor for each process of the tree.
void raise_descriptor_limit();

}  // namespace nfr::os
