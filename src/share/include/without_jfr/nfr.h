/* The C API of nfr, from a build that cannot record from inside a program. It compiles to nothing. */
#ifndef NFR_H
#define NFR_H

#define NFR_INCLUDE_JFR 0

/* The arguments are left as they are, so the program refuses the -XX flags as it does any that it does not
 * know. Returns 0. */
static inline int nfr_init(int* argc, char** argv) {
  (void)argc, (void)argv;
  return 0;
}

#endif
