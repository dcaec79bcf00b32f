#include "jfr/service/modes/daemon.hpp"

#include "jfr/service/recorder_service.hpp"
#include "runtime/host/background.hpp"

namespace nfr::jfr {

Result<bool> run_daemon(const ScopeRequest& scope, const dcmd::StartUp& start_up, Console& console) {
  os::prepare_to_attach();
  Result<OpenedScope> opened = open_scope(scope, start_up.source, kDaemonInterval, console);
  if (!opened) return opened.error();
  const std::shared_ptr<os::ProcessSet> whole = opened->whole;
  RecorderService service(console);
  service.set_hook_obstacle("nfr daemon puts nothing into the programs");
  if (const Status started = service.start(std::move(*opened), start_up); !started) return started.error();
  try {
    run_loop(service, {.is_over = [&] { return os::termination_requested() || !whole->exists(); }});
    if (whole->exists()) return service.shut_down("The recorder was told to end");
    console.note("the cgroup has been removed.");
    return service.shut_down("The cgroup was removed");
  } catch (const std::bad_alloc&) {
    service.give_up();
    return false;
  }
}

}  // namespace nfr::jfr
