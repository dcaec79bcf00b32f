// Built twice, with two names for WORK and the same layout.

#include "spin.h"

FRAME void WORK(void) { spin(0.04); }

void run_plugin(void) { WORK(); }
