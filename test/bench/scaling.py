"""How the recorder's CPU grows with ten times as many threads or processes, and so much more work."""

import statistics

import profilers
from bench import Bench, run
from results import Table, UnavailableError, spread
from trials import take_seconds

_HERTZ = 100
_GROWTH = 10


def _seconds(bench: Bench, source: str, kind: str, count: int) -> tuple[float, float]:
    """Of the program, and of the recorder."""
    timer, outer, inner = bench.helper("cpu_time"), bench.scratch / "outer", bench.scratch / "inner"
    recorder = profilers.nfr_record_with(bench, source, bench.scratch / "crowd.jfr", _HERTZ)
    crowd = [str(bench.helper("crowd")), kind, str(count), "2" if bench.quick else "4"]
    profilers.nfr_samples(run([timer, outer, *recorder, timer, inner, *crowd]).stderr)
    own = take_seconds(inner)
    return own, take_seconds(outer) - own


def measure(bench: Bench) -> Table:
    columns = ["source", "from, to", "the recorder's CPU, ms", "it grows", "the work grows", "verdict"]
    table = Table("Growth with threads and processes", columns)
    for source in ("agent", "kernel"):
        for kind, few in (("threads", 100), ("processes", 10)):
            counts = (few, few * _GROWTH)
            try:
                sizes = [[_seconds(bench, source, kind, count) for _ in bench.rounds] for count in counts]
            except UnavailableError as obstacle:
                table.add(source, kind, table.skip(obstacle))
                continue
            work, cost = (
                statistics.median(run[part] for run in sizes[1])
                / statistics.median(run[part] for run in sizes[0])
                for part in (0, 1)
            )
            millis = ", ".join(spread([1000 * run[1] for run in runs], ".0f") for runs in sizes)
            label = f"{counts[0]}, {counts[1]:,} {kind}"
            table.add(source, label, millis, f"{cost:.1f}x", f"{work:.1f}x", table.judge(cost <= work))
    return table
