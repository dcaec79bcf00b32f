#pragma once

// nfr.h as libnfr sees it: all of it is exported, its inline functions too.

#define NFR_API extern "C" [[gnu::visibility("default")]]
#define NFR_INLINE [[gnu::used, gnu::visibility("default")]] inline

#include "include/nfr.h"
