"""What the hooks for heap, locks and I/O cost, beside jemalloc's profiler and heaptrack."""

import os
import shutil
import statistics
from collections.abc import Callable
from pathlib import Path

import trials
from bench import Bench, Command, run
from results import Table, fraction

_JEMALLOC = Path("/usr/lib") / f"{os.uname().machine}-linux-gnu" / "libjemalloc.so.2"
_HOOKS = ("--alloc", "--locks", "--io")


def _recorder(bench: Bench, *options: str) -> Command:
    return [bench.nfr, "record", "-o", bench.scratch / "hooks.jfr", *options, "--"]


def _alternating(bench: Bench, runs: list[Callable[[], float]]) -> list[float]:
    """The least figure of each. Noise only ever adds."""
    rounds = [[each() for each in runs] for _ in range(3 if bench.quick else 11)]
    return [min(figures) for figures in zip(*rounds, strict=True)]


def _loop(bench: Bench, prefix: Command, *arguments: str) -> Callable[[], float]:
    return lambda: float(run([*prefix, bench.helper("hook_loops"), *arguments]).stdout)


def _add_loops(bench: Bench, table: Table) -> None:
    for name, arguments, target in [
        ("malloc and free, one thread", ("heap", "0", "40"), 1.15),
        ("malloc and free, two threads", ("heap", "2", "20"), 1.15),
        ("uncontended mutex, with threads", ("mutex", "1", "40"), 1.25),
        ("uncontended mutex, no thread ever", ("mutex", "0", "80"), 1.25),
    ]:
        plain, hooked = _alternating(
            bench, [_loop(bench, prefix, *arguments) for prefix in ([], _recorder(bench, *_HOOKS))]
        )
        table.add(
            name,
            f"{plain:.1f} ns",
            f"{hooked:.1f} ns",
            f"{hooked / plain:.2f}x",
            f"≤ {target}x",
            table.judge(hooked <= target * plain),
        )


def _add_jemalloc(bench: Bench, table: Table) -> None:
    name = "malloc and free on jemalloc"
    if not _JEMALLOC.exists():
        table.add(name, table.skip("jemalloc is not installed"))
        return
    preload: Command = ["env", f"LD_PRELOAD={_JEMALLOC}"]
    prefixes = [preload, [*preload, "MALLOC_CONF=prof:true"], [*_recorder(bench, *_HOOKS), *preload]]
    plain, own, hooked = _alternating(bench, [_loop(bench, prefix, "heap", "0", "40") for prefix in prefixes])
    share = (hooked - plain) / (own - plain)
    table.add(
        name,
        f"{plain:.1f} ns",
        f"{hooked:.1f} ns",
        f"{share:.2f} of what prof:true adds ({own:.1f} ns)",
        "≤ 0.5",
        table.judge(share <= 0.5),
    )


def _add_sqlite(bench: Bench, table: Table) -> None:
    seconds = 2 if bench.quick else 6
    # Each recorded run is compared with the plain runs on both sides of it.
    plain = [trials.record(bench, "sqlite3", [], seconds)[0]]
    inside, outside = [], []
    for _ in range(3 if bench.quick else 15):
        own, recorder, _ = trials.record(bench, "sqlite3", _recorder(bench, *_HOOKS), seconds)
        plain.append(trials.record(bench, "sqlite3", [], seconds)[0])
        inside.append(own / statistics.mean(plain[-2:]) - 1)
        outside.append(recorder / own)
    alone = statistics.median(plain)
    added = statistics.median(inside) + statistics.median(outside)
    error = 2.5 * statistics.stdev(inside) / len(inside) ** 0.5
    figure = f"{added:.1%} ± {error:.1%}, of which the recorder {statistics.median(outside):.1%}"
    table.add(
        "sqlite3",
        f"{alone:.2f} s",
        f"{alone * (1 + added):.2f} s",
        figure,
        "≤ 2%",
        table.judge(added <= 0.02),
    )
    if shutil.which("heaptrack") is None:
        table.add("sqlite3, beside heaptrack", table.skip("heaptrack is not installed"))
        return
    file = bench.scratch / "heaptrack-cpu"
    bench.run_program(
        "sqlite3", [bench.helper("cpu_time"), file, "heaptrack", "-o", bench.scratch / "heaptrack"], seconds
    )
    theirs = trials.take_seconds(file) / alone - 1
    ours = max(added, statistics.median(outside))
    table.add(
        "sqlite3, beside heaptrack",
        "",
        "",
        f"{fraction(ours, theirs)} of its {theirs:.0%}",
        "≤ 1/100",
        table.judge(100 * ours <= theirs),
    )


def _add_memory(bench: Bench, table: Table) -> None:
    peaks = []
    for gigabytes in ("1", "10", "40"):
        status = f"{bench.helper('hook_loops')} hold {gigabytes}; sleep 1; grep VmHWM /proc/$PPID/status"
        peaks.append(int(run([*_recorder(bench, "--alloc"), "sh", "-c", status]).stdout.split()[1]) / 1024)
    figure = ", ".join(f"{peak:.0f} MB" for peak in peaks)
    table.add(
        "the recorder's peak with 1, 10 and 40 GB live",
        "",
        figure,
        "",
        "bounded",
        table.judge(peaks[2] < 100),
    )


def measure(bench: Bench) -> Table:
    table = Table(
        "The cost of --alloc, --locks and --io together",
        ["", "alone", "recorded", "ratio", "target", "verdict"],
    )
    for add in (_add_loops, _add_jemalloc, _add_sqlite, _add_memory):
        add(bench, table)
    table.note(
        "The loops give the program's CPU time for one round, CPU samples included,"
        " as the best of alternating runs."
    )
    return table
