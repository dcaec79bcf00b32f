// Built as Microsoft's compiler would, with all its names in a PDB file and no C library. It computes for
// 0.8 s, in a chain of calls of which two are inlined. program_database.py finds the lines by
// their marks.

extern "C" {
int GetProcessTimes(long long process, long long* birth, long long* end, long long* system, long long* user);
void ExitProcess(unsigned status);
}

namespace shop {

[[gnu::always_inline]] inline unsigned mix(unsigned value) {
  for (int i = 0; i < 100000; i++) __asm__ volatile("imul $33, %0" : "+r"(value));  // in mix
  return value;
}

[[gnu::always_inline]] inline unsigned weigh(unsigned value) {
  return mix(value) + 1;  // in weigh
}

struct Till {
  unsigned total;

  [[gnu::noinline]] void add(unsigned value) {
    total += weigh(value);  // in shop::Till::add
  }
};

}  // namespace shop

[[gnu::noinline]] static unsigned serve() {
  constexpr long long kThisProcess = -1;
  shop::Till till;
  till.total = 0;
  for (long long unused = 0, user = 0; user < 8'000'000;) {
    for (unsigned round = 0; round < 100; round++) till.add(round);  // in serve
    GetProcessTimes(kThisProcess, &unused, &unused, &unused, &user);
  }
  return till.total;
}

extern "C" void start() {
  ExitProcess(serve() == 1 ? 1 : 0);  // in start
}
