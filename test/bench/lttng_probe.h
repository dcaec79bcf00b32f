// LTTng includes this several times, with its macros defined differently.

#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER bench
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "lttng_probe.h"

#if !defined(LTTNG_PROBE_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define LTTNG_PROBE_H

#include <lttng/tracepoint.h>

// clang-format off
LTTNG_UST_TRACEPOINT_EVENT(bench, sample,
  LTTNG_UST_TP_ARGS(int64_t, first, int64_t, second, const char*, text),
  LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(int64_t, first, first)
                      lttng_ust_field_integer(int64_t, second, second)
                      lttng_ust_field_string(text, text)))
// clang-format on

#endif

#include <lttng/tracepoint-event.h>
