// Keeps the recorder's picture of the loaded modules in step with the samples.
//
// The changes travel in the ring, ahead of the samples that need them. A recorder that asked the system
// would come too late for a short process, and would misname code whose address has been used again.
//
// The loader appends to its list, so whatever is new follows the latest module that is still there. One that
// has left from further up is noticed within a few samples, or when another takes its addresses.

#include <algorithm>

#include "agent/agent_state.hpp"
#include "agent/chains.hpp"
#include "runtime/cpu/stack_copy.hpp"
#include "runtime/host/crash_protection.hpp"

namespace nfr::agent {
namespace {

using agent_port::ModuleHandle;

constexpr size_t kMaxPathLength = 4096;
// Of the latest modules, so many are remembered. The recorder learns that an older one has left only when
// another takes its addresses.
constexpr size_t kRemembered = 512;
constexpr size_t kCheckedInOneSample = 32;
// A new build of a library can take over the path, the handle and the addresses of the old one. Having just
// been loaded, it is among the last few, whose first bytes are compared too.
constexpr size_t kComparedByContent = 4;
// For a forked child, whose recorder knows nothing yet. It also ends the walk of a list that has become a
// cycle.
constexpr int kMaxToldInOneSample = 1024;

struct ToldModule {
  ModuleHandle handle;
  Address dynamic_section;
  uint32_t fingerprint;
  uint32_t content;
};

// These belong to the thread that has set g_is_telling.
constinit std::atomic<int> g_is_telling;
// The last of the program's first modules that has been told.
constinit std::atomic<ModuleHandle> g_told_at_startup;
// The others, in the loader's order.
constinit ToldModule g_told[kRemembered] = {};
constinit size_t g_told_count = 0;
constinit size_t g_next_checked = 0;
// The end of the list, for the other threads.
constinit std::atomic<ModuleHandle> g_latest;
constinit std::atomic<uint32_t> g_latest_fingerprint;

// The path counts too: two libraries can take turns at one address.
uint32_t fingerprint(const LoadedModule& module) {
  uint64_t sum = module.bias ^ uint64_t { module.dynamic_section } << 20;
  for (size_t i = 0; i < kMaxPathLength && module.path[i] != '\0'; i++)
    sum = sum * 33 + static_cast<uint8_t>(module.path[i]);
  return static_cast<uint32_t>(sum * 0x9e3779b97f4a7c15 >> 32);
}

// They hold the build id, if there is one. 0 if they cannot be read.
uint32_t hash_of_head(ModuleHandle handle) {
  uint64_t sum = 0;
  const bool is_read = ThreadCrashProtection::call([&] {
    const auto* words = reinterpret_cast<const Address*>(agent_port::describe_module(handle).header);
    for (size_t i = 0; i < ModuleRecord::kHeadSize / sizeof(Address); i++)
      sum = sum * 0x100000001b3 + words[i];
  });
  return is_read ? static_cast<uint32_t>(sum * 0x9e3779b97f4a7c15 >> 32) : 0;
}

bool is_still_loaded(ModuleHandle handle, uint32_t told_fingerprint) {
  bool is_same = false;
  ThreadCrashProtection::call([&] {
    is_same =
        agent_port::is_listed(handle) && fingerprint(agent_port::describe_module(handle)) == told_fingerprint;
  });
  return is_same;
}

bool is_latest(ModuleHandle handle, uint32_t told_fingerprint) {
  if (handle == nullptr) return agent_port::next_module(agent_port::last_startup_module()) == nullptr;
  bool is_last = false;
  ThreadCrashProtection::call([&] { is_last = agent_port::next_module(handle) == nullptr; });
  return is_last && is_still_loaded(handle, told_fingerprint);
}

bool tell_of_load(const LoadedModule& module, bool is_permanent, bool protected_from_faults) {
  size_t path_size = 1;
  while (path_size < kMaxPathLength && module.path[path_size - 1] != '\0') path_size++;
  auto* record = g_ring.reserve<ModuleRecord>(ModuleRecord::kHeadSize + path_size);
  if (record == nullptr) return false;
  *record = {is_permanent, 0, module.bias, module.dynamic_section};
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

void forget(size_t first, size_t count) {
  for (size_t index = first; index + count < g_told_count; index++)
    pd_copy_words(&g_told[index], &g_told[index + count], sizeof(ToldModule));
  g_told_count -= count;
}

// What one sample tells. Each step returns false if the ring has no room.
class Telling {
 public:
  explicit Telling(const ThreadContext& context) : context_(context) {}

  std::optional<ModuleKnowledge> tell() {
    if (!tell_of_startup()) return std::nullopt;
    if (allowance_ == 0) return ModuleKnowledge::kPartial;
    if (g_told_count == 0 && is_latest(nullptr, 0)) return ModuleKnowledge::kComplete;
    if (!agent_port::can_catch_faults(context_, false))
      return g_told_count == 0 ? ModuleKnowledge::kPartial : ModuleKnowledge::kUnsettled;
    if (!check_some()) return std::nullopt;
    // Another thread may be loading or unloading.
    for (int attempt = 0; attempt < 3; attempt++) {
      if (!check_latest() || !tell_of_new()) return std::nullopt;
      if (allowance_ == 0) return ModuleKnowledge::kPartial;
      const ToldModule latest = g_told_count > 0 ? g_told[g_told_count - 1] : ToldModule{};
      if (!is_latest(latest.handle, latest.fingerprint)) continue;
      g_latest_fingerprint = latest.fingerprint;
      g_latest = latest.handle;
      return ModuleKnowledge::kComplete;
    }
    return ModuleKnowledge::kUnsettled;
  }

 private:
  bool tell_of_startup() {
    if (g_told_at_startup == agent_port::last_startup_module()) return true;
    const bool is_protected = agent_port::can_catch_faults(context_, false);
    for (; allowance_ > 0 && g_told_at_startup != agent_port::last_startup_module(); allowance_--) {
      const ModuleHandle told = g_told_at_startup;
      const ModuleHandle next = told != nullptr ? agent_port::next_module(told) : agent_port::first_module();
      if (!tell_of_load(agent_port::describe_module(next), true, is_protected)) return false;
      look_for_interpreter(next);
      g_told_at_startup = next;
    }
    return true;
  }

  static bool check(size_t index) {
    const ToldModule& told = g_told[index];
    if (is_still_loaded(told.handle, told.fingerprint) &&
        (index + kComparedByContent < g_told_count || told.content == 0 ||
         agent_port::is_loader_unloading() || hash_of_head(told.handle) == told.content))
      return true;
    auto* record = g_ring.reserve<ModuleUnloadedRecord>();
    if (record == nullptr) return false;
    record->dynamic_section = g_told[index].dynamic_section;
    RingWriter::commit(record);
    forget_interpreter_in(g_told[index].dynamic_section);
    forget(index, 1);
    return true;
  }

  static bool check_some() {
    for (size_t left = std::min(g_told_count, kCheckedInOneSample); left > 0; left--) {
      g_next_checked =
          (g_next_checked > 0 && g_next_checked <= g_told_count ? g_next_checked : g_told_count) - 1;
      if (!check(g_next_checked)) return false;
    }
    return true;
  }

  static bool check_latest() {
    for (size_t before = 0; g_told_count > 0 && g_told_count != before;) {
      before = g_told_count;
      if (!check(g_told_count - 1)) return false;
    }
    return true;
  }

  bool tell_of_new() {
    bool had_room = true;
    ThreadCrashProtection::call([&] {
      ModuleHandle handle =
          g_told_count > 0 ? g_told[g_told_count - 1].handle : agent_port::last_startup_module();
      for (; allowance_ > 0 && (handle = agent_port::next_module(handle)) != nullptr; allowance_--) {
        const LoadedModule module = agent_port::describe_module(handle);
        const ToldModule told{handle, module.dynamic_section, fingerprint(module), hash_of_head(handle)};
        had_room = tell_of_load(module, false, true);
        if (!had_room) return;
        if (g_told_count == kRemembered) forget(0, kRemembered / 4);
        g_told[g_told_count++] = told;
        look_for_interpreter(handle);
      }
    });
    return had_room;
  }

  const ThreadContext& context_;
  int allowance_ = kMaxToldInOneSample;
};

}  // namespace

void forget_told_modules() {
  g_is_telling = 0;
  g_told_at_startup = nullptr;
  g_told_count = 0;
  g_latest = nullptr;
  forget_told_code();
}

std::optional<ModuleKnowledge> tell_of_modules(const ThreadContext& context) {
  if (g_is_telling.exchange(1) == 0) {
    const std::optional<ModuleKnowledge> knowledge = Telling(context).tell();
    g_is_telling = 0;
    return knowledge;
  }
  if (g_told_at_startup != agent_port::last_startup_module()) return ModuleKnowledge::kPartial;
  const ModuleHandle latest = g_latest;
  const bool may_look = latest == nullptr || agent_port::can_catch_faults(context, false);
  return may_look && is_latest(latest, g_latest_fingerprint) ? ModuleKnowledge::kComplete
                                                             : ModuleKnowledge::kUnsettled;
}

}  // namespace nfr::agent
