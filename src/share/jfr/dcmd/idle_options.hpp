#pragma once

// Options that are valid, and have no effect where they are given. Each function returns a note for each.

#include "jfr/dcmd/arguments.hpp"
#include "jfr/recorder/recording_control.hpp"

namespace nfr::dcmd {

// For EVENT#SETTING=VALUE changes that have all been applied to `settings`.
std::vector<std::string> idle_event_settings(const std::vector<Argument>& changes,
                                             const jfr::Settings& settings);

// For a recording that is about to start in this recorder.
std::vector<std::string> idle_start_options(const jfr::RecordingOptions& options,
                                            const jfr::RecorderAbilities& recorder,
                                            const jfr::RecorderConfiguration& configuration);

}  // namespace nfr::dcmd
