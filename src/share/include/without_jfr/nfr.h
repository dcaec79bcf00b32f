/* The C API of nfr, from a build that cannot record from inside a program. It compiles to nothing. */
#ifndef NFR_H
#define NFR_H

#include "nfr_types.h"

#define NFR_INCLUDE_JFR 0

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(misc-definitions-in-headers): one file of libnfr empties NFR_INLINE. */

/* The arguments are left as they are, so the program refuses the -XX flags as it does any that it does not
 * know. Returns 0. */
NFR_INLINE int nfr_init(int* argc, char** argv) { return (void)argc, (void)argv, 0; }

/* Every type is off. It is not null, which would say that it was refused. */
NFR_INLINE nfr_event_type* nfr_define(const char* name, const nfr_field* fields, size_t count) {
  static const uint32_t kNotRecorded = 0;
  static const uint16_t kNotTraced = 0;
  static nfr_event_type off = {&kNotRecorded, &kNotTraced};
  return (void)name, (void)fields, (void)count, &off;
}
NFR_INLINE nfr_event_type* nfr_define_with(const char* name, const nfr_field* fields, size_t count,
                                           const nfr_event_options* options) {
  return (void)options, nfr_define(name, fields, count);
}
NFR_INLINE const char* nfr_error(void) { return ""; }
NFR_INLINE int nfr_enabled(const nfr_event_type* type) { return (void)type, 0; }
NFR_INLINE nfr_time nfr_now(void) { return NFR_NOT_BEGUN; }
NFR_INLINE nfr_time nfr_begin(const nfr_event_type* type) { return (void)type, NFR_NOT_BEGUN; }
NFR_INLINE void nfr_commit(const nfr_event_type* type, nfr_time start, const nfr_value* values) {
  (void)type, (void)start, (void)values;
}
NFR_INLINE void nfr_set_periodic(nfr_event_type* type, int64_t period, nfr_callback callback,
                                 void* argument) {
  (void)type, (void)period, (void)callback, (void)argument;
}
NFR_INLINE int64_t nfr_poll(void) { return 1000000000; }
NFR_INLINE int nfr_add_usdt(nfr_event_type* type) { return (void)type, NFR_FUNCTIONALITY_NOT_IMPLEMENTED; }
NFR_INLINE void nfr_note_alloc(const void* block, size_t size) { (void)block, (void)size; }
NFR_INLINE void nfr_note_free(const void* block) { (void)block; }
NFR_INLINE void nfr_note_free_range(const void* start, size_t size) { (void)start, (void)size; }

/* NOLINTEND(misc-definitions-in-headers) */

#ifdef __cplusplus
}
#endif

#endif
