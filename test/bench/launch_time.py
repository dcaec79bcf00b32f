"""The wall time that each tool adds to a program that ends at once."""

import statistics
import time
from collections.abc import Callable

import profilers
from bench import Bench, Command, run
from results import Table, UnavailableError, fraction, spread

_TARGET = 1 / 50
_HERTZ = 100
_PERF = "perf record --call-graph dwarf"


def _millis(command: Command) -> float:
    start = time.perf_counter()
    run(command)
    return 1000 * (time.perf_counter() - start)


def measure(bench: Bench) -> Table:
    file, data, directory = (bench.scratch / f"launch.{kind}" for kind in ("jfr", "data", "files"))
    repository = f"-XX:FlightRecorderOptions:repository={bench.scratch}"

    def plain_perf() -> Command:
        profilers.perf_record(data, _HERTZ)
        # It keeps a cache of every program in the home directory.
        return ["env", f"HOME={bench.scratch}", *_PERF.split(), "-o", data, "--"]

    tools: dict[str, Callable[[], Command]] = {
        _PERF: plain_perf,
        "the same, without build ids and BPF events": lambda: profilers.perf_record(data, _HERTZ),
        "gperftools": lambda: profilers.gperftools_record(directory, _HERTZ),
        "async-profiler": lambda: profilers.async_profiler_record(bench, directory, _HERTZ),
        "nfr record": lambda: [bench.nfr, "record", "-o", file, "--"],
        "nfr -XX:StartFlightRecording": lambda: [
            bench.nfr,
            repository,
            f"-XX:StartFlightRecording:filename={file}",
        ],
    }
    table = Table("Wall time added to a launch", ["tool", "ms", "to perf's", "target", "verdict"])
    added: dict[str, list[float]] = {}
    for _ in range(3 if bench.quick else 11):
        for tool, prefix in tools.items():
            try:
                added[tool] = [*added.get(tool, []), _millis([*prefix(), "true"]) - _millis(["true"])]
            except UnavailableError as obstacle:
                table.note(f"Skipped: {obstacle}.")
    table.skips = len(tools) - len(added)
    for tool, runs in added.items():
        cells = []
        if _PERF in added:
            ours, perfs = statistics.median(runs), statistics.median(added[_PERF])
            verdict = (
                [f"≤ 1/{1 / _TARGET:.0f}", table.judge(ours <= _TARGET * perfs)] if "nfr" in tool else []
            )
            cells = [fraction(ours, perfs), *verdict]
        table.add(tool, spread(runs), *cells)
    for peer in (name for name in ("gperftools", "async-profiler") if name in added):
        ratio = statistics.median(added["nfr record"]) / statistics.median(added[peer])
        table.add(f"nfr record, to {peer}", f"{ratio:.2f}x", "", "≤ 0.5x", table.judge(ratio <= 0.5))
    return table
