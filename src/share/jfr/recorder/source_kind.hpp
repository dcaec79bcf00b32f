#pragma once

#include <string>

#include "utilities/result.hpp"

namespace nfr::jfr {

// The ways to sample CPU time. `automatic` is only ever asked for.
enum class SourceKind : uint8_t { kAutomatic, kAgent, kKernel, kSuspend, kProc };

// As --source and source= spell them, in the order of the enumerators.
inline constexpr std::string_view kSourceNames[] = {"auto", "agent", "kernel", "suspend", "proc"};
inline constexpr const char* kSourceHelp = "How to sample: auto (default), agent, kernel, suspend or proc";

inline std::string_view name_of(SourceKind kind) { return kSourceNames[static_cast<size_t>(kind)]; }
Result<SourceKind> parse_source_kind(std::string_view name);

// A recorder is started with one source. This is it, if the two requests agree or one of them is automatic.
Result<SourceKind> common_source(SourceKind first, SourceKind second);

}  // namespace nfr::jfr
