// For programs that were built against a libnfr that records.

extern "C" int nfr_init(int*, char**) { return 0; }
