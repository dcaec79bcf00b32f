#pragma once

#include "jfr/process/scope_request.hpp"
#include "jfr/service/console.hpp"
#include "jfr/sources/source.hpp"

namespace nfr::jfr {

// What a recorder needs for a scope of many processes.
struct OpenedScope {
  std::string title;
  // Null for trees.
  std::shared_ptr<os::ProcessSet> whole;
  ChosenSource source;
};

// `interval` is the first that will be set. The error is a whole message.
Result<OpenedScope> open_scope(const ScopeRequest& request, SourceKind source, Nanos interval,
                               Console& console);

// A daemon's default: 19 samples a second on each busy processor.
inline constexpr Nanos kDaemonInterval = 52 * kMillisecond;

// Fails for what --all and --cgroup cannot record.
Status check_for_whole_scope(const Settings& settings);
// Turns off the events that would tell of the sampled threads as if those were all.
void restrict_to_whole_scope(Settings& settings);

}  // namespace nfr::jfr
