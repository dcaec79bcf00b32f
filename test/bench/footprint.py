"""Memory in the program and in the recorder, and the CPU that an idle program's recording takes."""

import contextlib
import re
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import profilers
from bench import Bench, Command
from results import Table, UnavailableError, spread

_HOST_MEGABYTES = 2
_RECORDER_MEGABYTES = 50
_IDLE_PERCENT = 0.1
_HERTZ = 100


def _peak_megabytes(status: str) -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024


@contextlib.contextmanager
def _after_work(bench: Bench, prefix: Command, seconds: float) -> Iterator[tuple[int, int]]:
    """A program of one thread that has worked and now waits: the id that was started, and its own."""
    command = [*prefix, bench.build / "test/programs/resident"]
    pipe, null = subprocess.PIPE, subprocess.DEVNULL
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=null, text=True) as process:
        assert process.stdin is not None and process.stdout is not None
        pid = int(process.stdout.readline())
        print("work", seconds, file=process.stdin, flush=True)
        process.stdout.readline()
        yield process.pid, pid


def _host_megabytes(bench: Bench, prefix: Command) -> float:
    with _after_work(bench, prefix, 1) as (_, pid):
        return _peak_megabytes(Path(f"/proc/{pid}/status").read_text())


def _recorder_megabytes(bench: Bench, prefix: Command) -> float:
    """A shell between the two reads its parent's peak when the compiler has ended."""
    file = bench.scratch / "status"
    shell: Command = ["sh", "-c", '"$@" && cat /proc/$PPID/status >"$0"', file]
    bench.run_program("cc1plus", [*prefix, *shell], 3 if bench.quick else 10)
    return _peak_megabytes(file.read_text())


def _cpu_nanos(pids: set[int]) -> int:
    files = (file for pid in pids for file in Path(f"/proc/{pid}/task").glob("*/schedstat"))
    return sum(int(file.read_text().split()[0]) for file in files)


def _idle_percent(bench: Bench, prefix: Command) -> float:
    with _after_work(bench, prefix, 0.2) as pids:
        time.sleep(2)
        start, used = time.monotonic_ns(), _cpu_nanos(set(pids))
        time.sleep(3 if bench.quick else 10)
        return 100 * (_cpu_nanos(set(pids)) - used) / (time.monotonic_ns() - start)


def measure(bench: Bench) -> Table:
    file, directory = bench.scratch / "footprint.jfr", bench.scratch / "footprint"
    repository = f"-XX:FlightRecorderOptions:repository={bench.scratch}"
    tools: dict[str, Callable[[], Command]] = {
        "nfr record": lambda: profilers.nfr_record(bench, file, _HERTZ),
        "nfr record, kernel": lambda: profilers.nfr_record_with(bench, "kernel", file, _HERTZ),
        "nfr always on": lambda: [bench.nfr, repository, "-XX:StartFlightRecording"],
        "perf, DWARF": lambda: profilers.perf_record(bench.scratch / "footprint.data", _HERTZ),
        "gperftools": lambda: profilers.gperftools_record(directory, _HERTZ),
        "async-profiler": lambda: profilers.async_profiler_record(bench, directory, _HERTZ),
    }
    table = Table(
        "Memory, and the cost of an idle program", ["figure", "tool", "measured", "target", "verdict"]
    )

    def add(figure: str, names: list[str], take: Callable[[Command], float], limit: float, form: str) -> None:
        for name in names:
            try:
                runs = [take(tools[name]()) for _ in bench.rounds]
            except UnavailableError as obstacle:
                table.add(figure, name, table.skip(obstacle))
                continue
            verdict = [f"< {limit}", table.judge(statistics.median(runs) < limit)] if "nfr" in name else []
            table.add(figure, name, spread(runs, form), *verdict)

    alone = statistics.median(_host_megabytes(bench, []) for _ in bench.rounds)
    inside, outside = (
        ["nfr record", "gperftools", "async-profiler"],
        ["nfr record", "nfr record, kernel", "perf, DWARF"],
    )
    add(
        "added to the program, MB",
        inside,
        lambda x: _host_megabytes(bench, x) - alone,
        _HOST_MEGABYTES,
        ".2f",
    )
    add(
        "the recorder on cc1plus, MB",
        outside,
        lambda x: _recorder_megabytes(bench, x),
        _RECORDER_MEGABYTES,
        ".0f",
    )
    idle = ["nfr always on", "nfr record, kernel", "perf, DWARF"]
    add("idle, % of a core", idle, lambda x: _idle_percent(bench, x), _IDLE_PERCENT, ".3f")
    return table
