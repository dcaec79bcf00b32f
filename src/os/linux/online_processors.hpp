#pragma once

// In a container, lxcfs makes sysfs list as many processors as the container has, but under other numbers
// than the kernel's. So no one list is believed.

#include <set>
#include <string_view>

namespace nfr::os {

// Those that sysfs lists, and those that this thread may run on. It is cheap enough to ask every second.
std::set<int> listed_processors();
// With those that only the table of interrupts gives away. Some of them may not exist.
std::set<int> online_processors();
// Of the first line of /proc/interrupts.
std::set<int> parse_interrupt_columns(std::string_view text);

}  // namespace nfr::os
