// Keeps the recorder's picture of the loaded modules in step with the samples.
//
// The lists travel in the ring, ahead of the samples that need them. A recorder that asked the system
// would come too late for a short process, and would misname code whose address has been used again.

#include "agent/agent_state.hpp"
#include "runtime/crash_protection.hpp"
#include "runtime/stack_copy.hpp"

namespace nfr::agent {
namespace {

using agent_port::Modules;

constexpr size_t kLongestPath = 4096;
// Ends the walk of a list that has become a cycle.
constexpr int kMostModules = 8192;
constexpr int kListBits = 24;
constexpr uint64_t kListMask = (uint64_t{1} << kListBits) - 1;

constinit std::atomic<bool> g_startup_sent;
constinit std::atomic<uint32_t> g_lists_begun;
// The fingerprint of the last list that was sent whole, above its number.
constinit std::atomic<uint64_t> g_last_list;

template <typename Visit>
void walk(Modules which, Visit visit) {
  auto bounded = [&, count = 0](const LoadedModule& module) mutable {
    return ++count <= kMostModules && visit(module);
  };
  agent_port::for_each_module(
      which,
      [](const LoadedModule& module, void* function) {
        return (*static_cast<decltype(bounded)*>(function))(module);
      },
      &bounded);
}

// The path counts too: two libraries can take turns at one address.
uint64_t fingerprint_loaded_modules() {
  uint64_t hash = 0;
  ThreadCrashProtection::call([&] {
    walk(Modules::loaded_since_start, [&](const LoadedModule& module) {
      uint64_t sum = module.bias ^ uint64_t { module.dynamic_section } << 20;
      for (size_t i = 0; i < kLongestPath && module.path[i] != '\0'; i++) {
        sum = sum * 33 + static_cast<uint8_t>(module.path[i]);
      }
      hash = ((hash ^ hash >> 29) + sum) * 0x9e3779b97f4a7c15;
      return true;
    });
  });
  return hash & ~kListMask;
}

bool send_module(const LoadedModule& module, uint32_t list, bool protected_from_faults) {
  size_t path_size = 1;
  while (path_size < kLongestPath && module.path[path_size - 1] != '\0') path_size++;
  auto* record = g_ring.reserve<ModuleRecord>(ModuleRecord::kHeadSize + path_size);
  if (record == nullptr) return false;
  *record = {list, 0, module.bias, module.dynamic_section};
  auto* head = reinterpret_cast<char*>(record + 1);
  // Protected once more, so that a fault cannot leave the record unfinished.
  ThreadCrashProtection::call([&] {
    copy_text(head + ModuleRecord::kHeadSize, path_size, module.path);
    if (!protected_from_faults) return;
    pd_copy_words(head, reinterpret_cast<const void*>(module.header), ModuleRecord::kHeadSize);
    record->has_head = 1;
  });
  RingWriter::commit(record);
  return true;
}

bool send_modules(Modules which, uint32_t list, bool protected_from_faults) {
  bool had_room = true;
  ThreadCrashProtection::call([&] {
    walk(which, [&](const LoadedModule& module) {
      return had_room = send_module(module, list, protected_from_faults);
    });
  });
  return had_room;
}

}  // namespace

void forget_sent_modules() {
  g_startup_sent = false;
  g_last_list = 0;
}

bool current_module_list(const ThreadContext& context, uint32_t& list) {
  if (!g_startup_sent.load(std::memory_order_acquire)) {
    if (!send_modules(Modules::startup, kStartupModules, agent_port::can_catch_faults(context, false))) {
      return false;
    }
    g_startup_sent.store(true, std::memory_order_release);
  }
  list = kStartupModules;
  if (!agent_port::has_loaded_modules() || !agent_port::can_catch_faults(context, false)) return true;

  // Another thread may be loading or unloading. A list counts once it reads the same before and after.
  uint64_t fingerprint = fingerprint_loaded_modules();
  for (int attempt = 0; attempt < 3; attempt++) {
    const uint64_t last = g_last_list.load(std::memory_order_acquire);
    if ((last & ~kListMask) == fingerprint) {
      list = static_cast<uint32_t>(last & kListMask);
      return true;
    }
    const auto number = static_cast<uint32_t>(g_lists_begun.fetch_add(1) % kListMask + 1);
    if (!send_modules(Modules::loaded_since_start, number, true)) return false;
    const uint64_t after = fingerprint_loaded_modules();
    if (after == fingerprint) {
      g_last_list.store(fingerprint | number, std::memory_order_release);
      list = number;
      return true;
    }
    fingerprint = after;
  }
  list = kUnsettledModules;
  return true;
}

}  // namespace nfr::agent
