#pragma once

#include <string>

#include "jfr/consumer/recording.hpp"

namespace nfr::cli {

// The exit status when part of the recording could not be read.
inline constexpr int kDamagedInput = 3;

inline constexpr const char* kInputHelp = "The recording; - reads standard input";
inline constexpr const char* kWallHelp = "Wall-clock time, waiting included, instead of CPU time";

// Gives each sound chunk of the recording at `path` to `visit`, then calls `finish` if there was any.
// Reports what could not be read, and returns the exit status, which a failure of `finish` decides.
int process_recording(const std::string& path, const consumer::ChunkVisitor& visit,
                      const std::function<int()>& finish);

}  // namespace nfr::cli
