// What an event of two integers and a 10-byte string costs its thread. event_cost.py runs it.

#include <benchmark/benchmark.h>
#include <nfr.hpp>

#include <thread>

#ifdef WITH_LTTNG
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "lttng_probe.h"
#endif

namespace {

struct Sample {
  int64_t first;
  int64_t second;
  std::string_view text;

  static auto describe() {
    return nfr::Description("bench.Sample", nfr::field("first", &Sample::first),
                            nfr::field("second", &Sample::second), nfr::field("text", &Sample::text));
  }
};

// A burst fits into each tool's buffers, which are then given time to drain.
template <typename Emit>
void measure(benchmark::State& state, Emit emit) {
  std::this_thread::sleep_for(std::chrono::milliseconds(150));
  int64_t count = 0;
  for (auto _ : state) {
    emit(count++);
    benchmark::DoNotOptimize(count);
  }
}

void empty(benchmark::State& state) {
  measure(state, [](int64_t) {});
}

void nfr_instant(benchmark::State& state) {
  measure(state, [](int64_t count) { nfr::emit([&] { return Sample{count, 2, "0123456789"}; }); });
}

void nfr_with_duration(benchmark::State& state) {
  measure(state, [](int64_t count) {
    const nfr::Scope scope([&] { return Sample{count, 2, "0123456789"}; });
  });
}

constexpr int kBurst = 200'000;
BENCHMARK(empty)->Iterations(kBurst);
BENCHMARK(nfr_instant)->Iterations(kBurst);
BENCHMARK(nfr_with_duration)->Iterations(kBurst);

#ifdef WITH_LTTNG
void lttng(benchmark::State& state) {
  measure(state, [](int64_t count) { lttng_ust_tracepoint(bench, sample, count, 2, "0123456789"); });
}
BENCHMARK(lttng)->Iterations(kBurst);
#endif

}  // namespace

BENCHMARK_MAIN();
