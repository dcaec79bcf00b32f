#pragma once

// The types that every recording has in some form: threads, classes, methods and stacks.

#include "jfr/consumer/datum.hpp"

namespace nfr::analysis {

enum class WellKnown {
  kNone,
  kThread,
  kThreadGroup,
  kClass,
  kClassLoader,
  kMethod,
  kFrame,
  kStack,
  kOldObject
};

// Longer names are cut, since any number of events can refer to one.
inline constexpr size_t kMaxShownName = 16 << 10;

WellKnown well_known(const consumer::Type* type);

// The name of the field that says which thread an event is about.
std::string_view thread_field(const consumer::Type& event);

std::string thread_name(const consumer::Datum& thread);
// java.lang.String[]. `length`, unless negative, goes into an array's first brackets.
std::string class_name(const consumer::Datum& type, int64_t length = -1);
// java.util.Arrays.copyOf(Object[], int), or module.function(int) for native code.
std::string method_signature(const consumer::Datum& method);

}  // namespace nfr::analysis
