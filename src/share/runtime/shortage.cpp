#include "runtime/shortage.hpp"

#include <fmt/format.h>

#include "runtime/host/own_limits.hpp"
#include "utilities/units.hpp"

namespace nfr::os {
namespace {

constinit std::atomic<unsigned> g_shortages_told = 0;

// Large enough to need no heap.
using Name = fmt::basic_memory_buffer<char, 200>;

void name_limit(Shortage shortage, Name& name) {
  const OwnLimits limits = own_limits();
  const auto out = std::back_inserter(name);
  if (shortage == Shortage::kDescriptors) {
    fmt::format_to(out, "descriptors");
    if (limits.descriptors) fmt::format_to(out, " (ulimit -n is {})", *limits.descriptors);
  } else if (shortage == Shortage::kThreads) {
    fmt::format_to(out, "threads (");
    if (limits.tasks) fmt::format_to(out, "ulimit -u is {}, and ", *limits.tasks);
    fmt::format_to(out, "a cgroup may limit its tasks)");
  } else if (limits.address_space && limits.data) {
    fmt::format_to(out, "address space or memory (ulimit -v is {}, ulimit -d is {})",
                   format_size(*limits.address_space), format_size(*limits.data));
  } else if (limits.address_space) {
    fmt::format_to(out, "address space (ulimit -v is {})", format_size(*limits.address_space));
  } else if (limits.data) {
    fmt::format_to(out, "memory (ulimit -d is {})", format_size(*limits.data));
  } else {
    fmt::format_to(out, "memory (the system cannot allocate memory)");
  }
}

}  // namespace

void tell_new_shortages(const std::function<void(std::string_view)>& tell) {
  for (const Shortage shortage : {Shortage::kMemory, Shortage::kDescriptors, Shortage::kThreads}) {
    if ((g_shortages_met & ~g_shortages_told & bit_of(shortage)) == 0) continue;
    Name name;
    name_limit(shortage, name);
    tell({name.data(), name.size()});
    g_shortages_told |= bit_of(shortage);
  }
}

void renew_shortage(Shortage shortage) {
  note_shortage(shortage);
  g_shortages_told &= ~bit_of(shortage);
}

std::vector<std::string> withdraw_new_shortages() {
  const unsigned told = g_shortages_told;
  std::vector<std::string> names;
  tell_new_shortages([&](std::string_view name) { names.emplace_back(name); });
  g_shortages_met &= ~(g_shortages_told.exchange(told) & ~told);
  return names;
}

}  // namespace nfr::os
