/* The C API of nfr, a flight recorder for native programs. Link with -lnfr. */
#ifndef NFR_H
#define NFR_H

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

#ifdef __cplusplus
}
#endif

#endif
