/* The C API of nfr, a flight recorder for native programs. Link with -lnfr. */
#ifndef NFR_H
#define NFR_H

#include "nfr_types.h"

/* 0 in the header of a build that cannot record from inside a program. */
#define NFR_INCLUDE_JFR 1

#ifdef __cplusplus
extern "C" {
#endif

/* Takes -XX:StartFlightRecording and -XX:FlightRecorderOptions out of the arguments, up to any "--", and
 * starts the recordings that they ask for. Without them it does nothing.
 *
 * Call it first in main: threads that exist already are not sampled. A flag that cannot be honoured ends
 * the program with a message and a non-zero status. A setuid program drops the flags unheeded.
 * Returns 0. */
int nfr_init(int* argc, char** argv);

/* Defines a type of event, at any time and on any thread. All texts are copied. Defining the same again gives
 * the same type. A refusal gives null, which every function takes for a type that is off. */
nfr_event_type* nfr_define(const char* name, const nfr_field* fields, size_t count);
nfr_event_type* nfr_define_with(const char* name, const nfr_field* fields, size_t count,
                                const nfr_event_options* options);
/* Why this thread's last refusal or NFR_FAILED came about. */
const char* nfr_error(void);

/* Whether anything would take the event. Ask before working out its values. */
NFR_INLINE int nfr_enabled(const nfr_event_type* type) {
  return type && (__atomic_load_n(type->recorded, __ATOMIC_RELAXED) |
                  __atomic_load_n(__atomic_load_n(&type->traced, __ATOMIC_RELAXED), __ATOMIC_RELAXED)) != 0;
}

nfr_time nfr_now(void);
/* The start of an event. Any thread may commit it. */
NFR_INLINE nfr_time nfr_begin(const nfr_event_type* type) {
  return nfr_enabled(type) ? nfr_now() : NFR_NOT_BEGUN;
}

/* Ends an event and records it, with a value for each field. It never waits, and leaves errno alone. */
void nfr_commit(const nfr_event_type* type, nfr_time start, const nfr_value* values);

/* Has nfr_poll call `callback` once a period, in nanoseconds, while the type is on. A null callback ends
 * that; once this returns, the earlier one is no longer running. The library that holds a callback stays
 * loaded. */
void nfr_set_periodic(nfr_event_type* type, int64_t period, nfr_callback callback, void* argument);
/* Runs the callbacks that are due, on this thread. Returns the nanoseconds until it should be called again.
 */
int64_t nfr_poll(void);

/* Makes the type a USDT probe too: a.b.Name is the probe Name of the provider a_b. Returns NFR_OK, NFR_FAILED
 * or NFR_FUNCTIONALITY_NOT_IMPLEMENTED. */
int nfr_add_usdt(nfr_event_type* type);

#ifdef __cplusplus
}
#endif

#endif
