"""Measures nfr beside its peers, and prints Markdown tables. The status is 1 if a target misses."""

import argparse
import os
import platform
import sys
import tempfile
import time
from pathlib import Path

import accuracy
import attach_cost
import daemon_cost
import direct_overhead
import event_cost
import file_size
import first_answers
import footprint
import hook_cost
import interpreter_cost
import large_profiles
import launch_time
import overhead
import page_speed
import push_cost
import reader_speed
import sample_cost
import scaling
import short_processes
import symbolize_speed
import total_cpu
import walker_speed
from bench import Bench, shared_module

_BENCHMARKS = {
    "accuracy": accuracy.measure,
    "sample": sample_cost.measure,
    "overhead": overhead.measure_default,
    "direct": direct_overhead.measure,
    "short": short_processes.measure,
    "rate": overhead.measure_high_rate,
    "launch": launch_time.measure,
    "footprint": footprint.measure,
    "scaling": scaling.measure,
    "walker": walker_speed.measure,
    "size": file_size.measure,
    "cpu": total_cpu.measure,
    "attach": attach_cost.measure,
    "read": reader_speed.measure,
    "large": large_profiles.measure,
    "symbolize": symbolize_speed.measure,
    "event": event_cost.measure,
    "hooks": hook_cost.measure,
    "interpreters": interpreter_cost.measure,
    "first": first_answers.measure,
    "flame": page_speed.measure_flame,
    "report": page_speed.measure_report,
}
# They take long, so they run only when they are named.
_ON_REQUEST = {"push": push_cost.measure, "daemon": daemon_cost.measure, "churn": daemon_cost.measure_churn}


def main() -> int:
    programs = list(shared_module("workloads").WORKLOADS)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, metavar="DIR", help="the build directory")
    parser.add_argument(
        "--only", action="append", choices=_BENCHMARKS | _ON_REQUEST, help="run this benchmark; repeatable"
    )
    parser.add_argument("--program", action="append", choices=programs, help="use this program; repeatable")
    parser.add_argument("--quick", action="store_true", help="short runs, for a rough answer")
    parser.add_argument("--async-profiler", type=Path, metavar="DIR", help="a build of it, or its library")
    options = parser.parse_args()
    library = options.async_profiler
    if library is not None and not library.is_file():
        library = next(library.glob("**/libasyncProfiler.so"), None)
        if library is None:
            parser.error(f"there is no libasyncProfiler.so in {options.async_profiler}")
    if not (options.build / "test/bench/spinner").exists():
        parser.error(f"the benchmarks are not built in {options.build}. Run `make bench`.")

    start = time.monotonic()
    machine = f"{platform.system()} {platform.release()}, {platform.machine()}, {os.cpu_count()} CPUs"
    print(f"{machine}, load {os.getloadavg()[0]:.1f} at the start.\n", flush=True)
    misses = skips = failures = 0
    with tempfile.TemporaryDirectory(prefix="nfr-bench-") as scratch:
        bench = Bench(
            options.build.resolve(),
            Path(scratch),
            options.quick,
            tuple(options.program or programs),
            library and library.resolve(),
        )
        for name in options.only or _BENCHMARKS:
            try:
                table = (_BENCHMARKS | _ON_REQUEST)[name](bench)
            except RuntimeError as failure:
                print(f"The benchmark '{name}' failed: {failure}\n", file=sys.stderr)
                failures += 1
                continue
            print(table.markdown(), flush=True)
            misses += table.misses
            skips += table.skips
    print(f"{misses} missed, {skips} skipped, {failures} failed, in {time.monotonic() - start:.0f} s.")
    return 1 if misses or failures else 0


if __name__ == "__main__":
    sys.exit(main())
