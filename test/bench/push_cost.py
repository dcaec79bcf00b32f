"""What pushing adds to an always-on recorder: CPU and memory."""

import contextlib
import os
import re
from dataclasses import dataclass

from bench import Bench, Command, shared_module
from results import Table, UnavailableError

_PERCENT = 0.1
_MEGABYTES = 10
_PROGRAMS = ("sqlite3", "redis", "cc1plus")


@dataclass(frozen=True)
class _Cost:
    # Of the CPU time that the program used, so that a busy machine does not flatter it.
    percent: float
    megabytes: float


def _cost(bench: Bench, program: str, options: str) -> _Cost:
    """A shell between the two reads its parent's figures, and its own, when the program has ended."""
    file = bench.scratch / "figures"
    script = '"$@" && cat /proc/$PPID/stat /proc/$$/stat /proc/$PPID/status >"$0"'
    prefix: Command = [bench.nfr, f"-XX:StartFlightRecording:maxage=15m{options}", "sh", "-c", script, file]
    bench.run_program(program, prefix, 20 if bench.quick else 60)
    recorder, shell, status = file.read_text().split("\n", 2)
    own, children = recorder.rpartition(")")[2].split()[11:13], shell.rpartition(")")[2].split()[13:15]
    peak = int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024
    return _Cost(100 * sum(map(int, own)) / sum(map(int, children)), peak)


def measure(bench: Bench) -> Table:
    table = Table(
        "Pushing", ["program", "format", "% of a core, without", "added", "MB, without", "added", "target"]
    )
    for name in [name for name in os.environ if re.match("OTEL_|NFR_PUSH|.*_proxy", name, re.IGNORECASE)]:
        del os.environ[name]
    for program in (name for name in _PROGRAMS if name in bench.programs):
        try:
            plain = _cost(bench, program, "")
        except UnavailableError as reason:
            table.add(program, table.skip(reason))
            continue
        for kind in ("pyroscope", "otlp"):
            with contextlib.closing(shared_module("profile_server").ProfileServer()) as server:
                pushing = _cost(bench, program, f",push={server.url},push-format={kind}")
                if server.faults or not server.accepted:
                    raise RuntimeError(f"the push has failed: {server.faults}")
            percent, megabytes = pushing.percent - plain.percent, pushing.megabytes - plain.megabytes
            figures = (f"{plain.percent:.2f}", f"{percent:.2f}", f"{plain.megabytes:.1f}", f"{megabytes:.1f}")
            table.add(program, kind, *figures, table.judge(percent < _PERCENT and megabytes < _MEGABYTES))
    table.note(f"The target is under {_PERCENT}% of a core and {_MEGABYTES} MB added.")
    return table
