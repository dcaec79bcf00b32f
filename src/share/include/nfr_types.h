/* The types of nfr.h, which are the same whether or not a build records. Include nfr.h. */
#ifndef NFR_TYPES_H
#define NFR_TYPES_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* libnfr also exports these functions, for other languages. */
#ifndef NFR_INLINE
#define NFR_INLINE static inline
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(readability-identifier-naming, modernize-use-nullptr): this is C. */

typedef enum nfr_kind {
  NFR_INT64 = 1,
  NFR_UINT64,
  NFR_DOUBLE,
  NFR_BOOL,
  NFR_STRING,
  /* Nanoseconds. */
  NFR_DURATION,
  NFR_BYTES,
  /* 1.0 is 100%. */
  NFR_PERCENTAGE,
  NFR_ADDRESS
} nfr_kind;

typedef struct nfr_field {
  const char* name;
  nfr_kind kind;
} nfr_field;

enum {
  /* The events have no duration. */
  NFR_INSTANT = 1,
  /* Until a setting says otherwise: each has a stack trace; none is recorded. */
  NFR_STACK_TRACE = 2,
  NFR_DISABLED = 4
};

/* Zero or null is the default for each. */
typedef struct nfr_event_options {
  const char* label;
  const char* description;
  /* Levels are parted by '/'. */
  const char* category;
  /* One for each field. */
  const char* const* field_labels;
  unsigned flags;
  /* Until a setting says otherwise, shorter events are left out. In nanoseconds. */
  int64_t threshold;
  const void* reserved[4];
} nfr_event_options;

/* It lives as long as the process. The members serve nfr_enabled. */
typedef struct nfr_event_type {
  const uint32_t* recorded;
  const uint16_t* traced;
} nfr_event_type;

/* In no particular unit. */
typedef uint64_t nfr_time;
/* As the start of an event that has no duration. */
#define NFR_NOW ((nfr_time)0)
/* What nfr_begin gives while a type is off. An event with this start is left out. */
#define NFR_NOT_BEGUN ((nfr_time)1)

/* A number of the wrong kind is converted. A string for a number, or the reverse, is recorded as missing. */
typedef struct nfr_value {
  union {
    int64_t integer;
    double real;
    const char* text;
  } as;
  uint32_t length;
  /* NFR_INT64, NFR_DOUBLE or NFR_STRING. */
  uint32_t kind;
} nfr_value;

NFR_INLINE nfr_value nfr_int64(int64_t number) {
  nfr_value value = {{number}, 0, NFR_INT64};
  return value;
}
NFR_INLINE nfr_value nfr_uint64(uint64_t number) { return nfr_int64((int64_t)number); }
NFR_INLINE nfr_value nfr_bool(int truth) { return nfr_int64(truth != 0); }
NFR_INLINE nfr_value nfr_duration(int64_t nanoseconds) { return nfr_int64(nanoseconds); }
NFR_INLINE nfr_value nfr_bytes(int64_t count) { return nfr_int64(count); }
NFR_INLINE nfr_value nfr_double(double number) {
  nfr_value value = {{0}, 0, NFR_DOUBLE};
  value.as.real = number;
  return value;
}
/* The text is copied by nfr_commit, and may be null. */
NFR_INLINE nfr_value nfr_string_n(const char* text, size_t length) {
  nfr_value value = {{0}, length < UINT32_MAX ? (uint32_t)length : UINT32_MAX, NFR_STRING};
  value.as.text = text;
  return value;
}
NFR_INLINE nfr_value nfr_string(const char* text) { return nfr_string_n(text, text ? strlen(text) : 0); }

typedef void (*nfr_callback)(nfr_event_type* type, void* argument);

enum { NFR_OK = 0, NFR_FAILED = -1, NFR_FUNCTIONALITY_NOT_IMPLEMENTED = -2 };

/* NOLINTEND(readability-identifier-naming, modernize-use-nullptr) */

#ifdef __cplusplus
}
#endif

#endif
