// Turns the hooks on and off, in a new program and in each forked child.

#include <cstring>

#include "agent/hooks/heap_sampler.hpp"
#include "agent/hooks/hook_capture.hpp"
#include "agent/hooks/live_blocks.hpp"
#include "agent/hooks/lock_sampler.hpp"

namespace nfr::agent {
namespace {

constinit const std::atomic<int64_t> kAllOff[kHookSettingCount] = {};
// What a new ring starts with.
constinit HookSettings g_first_settings{};
constinit uint64_t g_heap_id = 0;

struct RandomState {
  uint64_t heap_id;
  uint64_t counter;
};
[[gnu::tls_model("initial-exec")]] constinit thread_local RandomState t_random{};
constinit std::atomic<uint64_t> g_sequences;

// SplitMix64.
uint64_t scramble(uint64_t word) {
  word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
  word = (word ^ word >> 27) * 0x94d049bb133111eb;
  return word ^ word >> 31;
}

}  // namespace

const bool kHasHooks = true;
constinit const std::atomic<int64_t>* g_hook_settings = kAllOff;

void prepare_hooks(const char* invitation) {
  const char* text = std::strstr(invitation, kHookSettingsMark);
  if (text == nullptr) return;
  text += std::strlen(kHookSettingsMark);
  for (int64_t& setting : g_first_settings) {
    for (setting = 0; *text >= '0' && *text <= '9' && setting < kForever / 16; text++)
      setting = 10 * setting + (*text - '0');
    if (*text == ',') text++;
  }
}

void leave_hooks() {
  for (size_t index = 0; index < kHookSettingCount && g_ring.control() != nullptr; index++)
    g_first_settings[index] = hook_control().settings[index];
  g_hook_settings = kAllOff;
  unshare_live_blocks();
}

void begin_hooks(RingControl& control, std::span<char> heap_slots) {
  HookControl& hooks = control.hooks;
  hooks.has_hooks = 1;
  hooks.parent_heap_id = g_heap_id;
  hooks.heap_id = g_heap_id = scramble(g_heap_id + static_cast<uint64_t>(os::monotonic_time()) +
                                       reinterpret_cast<Address>(&control)) |
                              1;
  for (size_t index = 0; index < kHookSettingCount; index++) hooks.settings[index] = g_first_settings[index];
  copy_live_blocks(hooks,
                   {reinterpret_cast<HeapSlot*>(heap_slots.data()), heap_slots.size() / sizeof(HeapSlot)});
  forget_waiters();
}

void start_hooks() {
  agent_port::before_hooks_start();
  share_live_blocks();
  g_hook_settings = hook_control().settings;
  restart_heap_sampling();
}

bool are_hooks_wanted() {
  if (g_hook_settings == kAllOff) return false;
  if (is_recording() && agent_port::may_read_clock()) return true;
  g_hook_settings = kAllOff;
  return false;
}

double random_fraction() {
  if (t_random.heap_id != g_heap_id) t_random = {g_heap_id, scramble(g_heap_id + g_sequences++)};
  t_random.counter += 0x9e3779b97f4a7c15;
  return (static_cast<double>(scramble(t_random.counter) >> 12) + 0.5) * 0x1p-52;
}

}  // namespace nfr::agent
