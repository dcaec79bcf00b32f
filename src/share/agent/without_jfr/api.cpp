// For programs that were built against a libnfr that records.

#define NFR_INLINE

#include "include/without_jfr/nfr.h"
