#include "posix/agent/sampling_signal.hpp"

#include <atomic>

#include "posix/agent/libc.hpp"
#include "posix/agent/process_state.hpp"
#include "posix/agent/recorder_timers.hpp"
#include "posix/agent/signal_actions.hpp"
#include "posix/agent/signal_handlers.hpp"
#include "posix/agent/system.hpp"
#include "posix/agent/threads.hpp"

namespace nfr::agent_port {
namespace {

constinit ExchangedFlag g_is_yielding;
constinit std::atomic<int> g_sampling_signal = kBorrowedSignal;
constinit std::atomic<FullHandler> g_reserved_signal_handler;
// As it was for the borrowed signal.
constinit SystemAction g_sampling_action{};

bool take_reserved_signal() {
  SystemAction present{};
  if (g_sampling_action.handler != on_sampling_signal || !get_system_action(reserved_signal(), present))
    return false;
  if (present.handler == on_sampling_signal) return true;
  const auto plain = reinterpret_cast<SignalHandler>(reinterpret_cast<void (*)()>(present.handler));
  g_reserved_signal_handler = plain == SIG_DFL || plain == SIG_IGN ? nullptr : present.handler;
  return set_system_action(reserved_signal(), g_sampling_action);
}

}  // namespace

int sampling_signal() { return g_sampling_signal; }

FullHandler reserved_signal_handler() { return g_reserved_signal_handler; }

void yield_borrowed_signal() {
  if (g_is_yielding || recorder_address() == nullptr || !may_make(Calls::kThreads) || !owns_agent_state())
    return;
  if (g_is_yielding.exchange(true)) return;
  const ErrnoKeeper errno_keeper;
  dismiss_recorder_timers();
  get_system_action(kBorrowedSignal, g_sampling_action);
  if (!take_reserved_signal()) stop_all_timers();
  g_sampling_signal = reserved_signal();
  refresh_handler_masks();
  replace_all_timers();
}

void retake_reserved_signal() {
  const ErrnoKeeper errno_keeper;
  if (has_yielded_signal() && may_make(Calls::kSignals)) take_reserved_signal();
}

}  // namespace nfr::agent_port
