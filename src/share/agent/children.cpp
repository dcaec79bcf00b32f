// Decides which children join the recording; see transport/brief_children.hpp.

#include <algorithm>

#include "agent/agent_state.hpp"
#include "runtime/machine/clock.hpp"

namespace nfr::agent {
namespace {

// A fork that was left out no longer hears from the recorder, so what it knows soon goes stale.
constexpr Nanos kLifetimeOfInheritedKinds = 50 * kMillisecond;

// Threads that fork at once may mix their plans. Then a child is left out a moment early or late.
struct ForkPlan {
  bool is_recording;
  bool leaves_out;
  Nanos interval;
  Nanos time;
  ChildKind brief_kinds[BriefChildren::kMaxKinds];
};

constinit ForkPlan g_fork_plan{};
// This process has no ring, but the programs that it runs and its own forks may.
constinit bool g_is_left_out = false;

bool leave_out_if_brief(ChildKind kind) {
  BriefChildren& children = g_ring.control()->brief_children;
  if (std::count(std::begin(children.kinds), std::end(children.kinds), kind) == 0) return false;
  children.left_out.fetch_add(1, std::memory_order_relaxed);
  return true;
}

}  // namespace

void plan_fork() {
  g_fork_plan.is_recording = is_recording() || g_is_left_out;
  g_fork_plan.leaves_out = is_recording() && leave_out_if_brief(kForkBeforeExec);
  if (is_recording()) g_fork_plan.interval = g_ring.control()->interval;
  if (!g_fork_plan.leaves_out) return;
  g_fork_plan.time = os::monotonic_time();
  std::copy_n(g_ring.control()->brief_children.kinds, BriefChildren::kMaxKinds, g_fork_plan.brief_kinds);
}

std::optional<Nanos> interval_at_fork() {
  return g_fork_plan.is_recording ? std::optional(g_fork_plan.interval) : std::nullopt;
}

bool leave_out_this_fork() {
  g_is_left_out = g_fork_plan.leaves_out;
  if (!g_is_left_out) return false;
  on_fork_without_recording();
  // It may be about to give up its privileges, and must not see its parent's stacks then.
  agent_port::leave_shared_memory();
  return true;
}

bool is_wanted_in(const char* path) {
  if (is_recording()) return !leave_out_if_brief(kind_of_program(path));
  return g_is_left_out && (os::monotonic_time() - g_fork_plan.time > kLifetimeOfInheritedKinds ||
                           std::ranges::count(g_fork_plan.brief_kinds, kind_of_program(path)) == 0);
}

}  // namespace nfr::agent
