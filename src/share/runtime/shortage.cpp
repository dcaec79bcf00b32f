#include "runtime/shortage.hpp"

#include "runtime/host/own_limits.hpp"
#include "utilities/units.hpp"

namespace nfr::os {
namespace {

constinit std::atomic<unsigned> g_shortages_taken = 0;

std::string name_memory_limit(const OwnLimits& limits) {
  const std::string address_space = "ulimit -v is " + format_size(limits.address_space.value_or(0));
  const std::string data = "ulimit -d is " + format_size(limits.data.value_or(0));
  if (limits.address_space && limits.data)
    return "address space or memory (" + address_space + ", " + data + ")";
  if (limits.address_space) return "address space (" + address_space + ")";
  return limits.data ? "memory (" + data + ")" : "memory (the system cannot allocate memory)";
}

std::string name_limit(Shortage shortage) {
  const OwnLimits limits = own_limits();
  if (shortage == Shortage::kMemory) return name_memory_limit(limits);
  if (shortage == Shortage::kDescriptors)
    return "descriptors" +
           (limits.descriptors ? " (ulimit -n is " + std::to_string(*limits.descriptors) + ")" : "");
  return "threads (" + (limits.tasks ? "ulimit -u is " + std::to_string(*limits.tasks) + ", and " : "") +
         "a cgroup may limit its tasks)";
}

}  // namespace

std::vector<std::string> take_new_shortages() {
  std::vector<std::string> names;
  for (const Shortage shortage : {Shortage::kMemory, Shortage::kDescriptors, Shortage::kThreads}) {
    if ((g_shortages_met & ~g_shortages_taken & bit_of(shortage)) == 0) continue;
    names.push_back(name_limit(shortage));
    g_shortages_taken |= bit_of(shortage);
  }
  return names;
}

std::vector<std::string> withdraw_new_shortages() {
  const unsigned taken = g_shortages_taken;
  std::vector<std::string> names = take_new_shortages();
  g_shortages_met &= ~(g_shortages_taken.exchange(taken) & ~taken);
  return names;
}

}  // namespace nfr::os
