#pragma once

// Picks event types as the JDK's --events and --categories do, by lists of globs between commas.

#include <string>

#include "jfr/consumer/datum.hpp"

namespace nfr::analysis {

bool matches_any(std::string_view list, std::string_view text);
// By the whole name, or by its last part.
bool is_named(const consumer::Type& type, std::string_view list);
// By any of its categories, or by their initials, as JVM for Java Virtual Machine.
bool is_in_category(const consumer::Type& type, std::string_view list);

struct TypeSelection {
  std::string events;
  std::string categories;

  bool is_empty() const { return events.empty() && categories.empty(); }
  bool accepts(const consumer::Type& type) const {
    return (events.empty() || is_named(type, events)) &&
           (categories.empty() || is_in_category(type, categories));
  }
};

// `choices` is like "a|b,c": type a if the chunk has such events, or else b and c together. Empty if it has
// none.
std::vector<const consumer::Type*> choose_types(const consumer::Chunk& chunk, std::string_view choices);

// Calls `visit(datum)` for each event of the types that choose_types gives.
template <typename Visit>
void for_each_event_of(const consumer::Chunk& chunk, std::string_view choices, Visit visit) {
  const std::vector<const consumer::Type*> types = choose_types(chunk, choices);
  if (types.empty()) return;
  chunk.for_each_event([&](const consumer::Type& type, ByteSpan body) {
    if (std::ranges::find(types, &type) != types.end()) visit(consumer::Datum(chunk, type, body));
  });
}

inline constexpr std::string_view kLockEvents = "jdk.JavaMonitorEnter,profiler.NativeLock";
inline constexpr std::string_view kIoEvents =
    "jdk.FileRead,jdk.FileWrite,jdk.FileForce,jdk.SocketRead,jdk.SocketWrite";
// Two kinds of samples of the same allocations must not be added up.
inline constexpr std::string_view kAllocationEvents =
    "jdk.ObjectAllocationSample|jdk.ObjectAllocationInNewTLAB,jdk.ObjectAllocationOutsideTLAB|profiler."
    "Malloc";
// The first field of these that an allocation event has gives the bytes that it stands for.
inline constexpr std::string_view kAllocationWeights = "weight|tlabSize|allocationSize|size";

}  // namespace nfr::analysis
