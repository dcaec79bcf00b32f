#include "cli/with_jfr/top_functions.hpp"

#include <fmt/format.h>

#include "cli/with_jfr/terminal.hpp"
#include "watch/function_watcher.hpp"

namespace nfr::cli {

int TopFunctions::run() const {
  // They fit any terminal.
  constexpr size_t kLiveRows = 14;
  constexpr size_t kLiveWidth = 80;
  const std::string clear_screen = is_live ? "\x1b[H\x1b[J" : "";
  Terminal terminal;
  report::ViewOptions options;
  options.json = json;
  if (is_live) options.width = kLiveWidth;
  const auto started = watch::FunctionWatcher::start(scope, options, file, terminal);
  if (!started) return fail(started.error().message);
  watch::FunctionWatcher& watcher = **started;
  const Nanos step = is_live ? kSecond : duration;
  for (Nanos left = duration; !watcher.is_over(); left -= step) {
    watcher.step(std::min(left, step), left <= step);
    if (is_live && !watcher.is_over())
      print_result(clear_screen + watcher.recent(kLiveRows) + "\nCtrl-C gives the totals.\n");
  }
  const int status = print_result(clear_screen + watcher.totals());
  const Status kept = watcher.store_error() ? Status(*watcher.store_error())
                      : file != nullptr     ? file->commit()
                                            : Status();
  return kept ? status : fail(fmt::format("cannot write {}: {}", file_name, kept.error().message));
}

}  // namespace nfr::cli
