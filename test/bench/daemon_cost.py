"""What `nfr daemon` costs on a cgroup whose processes come and go."""

import contextlib
import itertools
import json
import random
import re
import shutil
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench import Bench, run, shared_module
from results import Table

_PERCENT = 0.3
_MEGABYTES = 100
_BINARIES = 50
_BURST_MS = 10
_REPLACED_A_SECOND = 10
# Each runs in turn, one a second, beside the tenants.
_REAL_PROGRAMS = (
    ["/usr/bin/python3", "-c", "sum(range(10**6))"],
    ["perl", "-e", "$x += $_ for 1..500000"],
    ["bash", "-c", "for ((i = 0; i < 10000; i++)); do :; done"],
    ["sqlite3", ":memory:", "select sum(value) from generate_series(1, 500000)"],
    ["xz", "-c", "/usr/bin/env"],
)


class _Crowd:
    """Keeps one processor busy with so many processes."""

    def __init__(self, bench: Bench, group: Any, count: int) -> None:
        self._bench, self._group, self._count = bench, group, count
        self._random = random.Random(1)
        self._numbers = itertools.count()
        self._jobs = itertools.cycle(command for command in _REAL_PROGRAMS if shutil.which(command[0]))
        self._binaries = [self._new_binary() for _ in range(_BINARIES - len(_REAL_PROGRAMS))]
        self._tenants = [self._new_tenant() for _ in range(count)]

    def _new_binary(self) -> Path:
        number = next(self._numbers)
        file = self._bench.scratch / f"tenant{number}"
        code = self._bench.helper("tenant").read_bytes()
        file.write_bytes(code.replace(b"tenant build 0000000", b"tenant build %07d" % number))
        file.chmod(0o755)
        return file

    def _new_tenant(self) -> subprocess.Popen[bytes]:
        binary = self._random.choice(self._binaries)
        return subprocess.Popen(
            self._group.command(binary, self._count * _BURST_MS, self._random.getrandbits(30))
        )

    def churn(self, seconds: int, renews_binaries: bool) -> None:
        """Each second replaces some processes, and perhaps one binary."""
        start = time.monotonic()
        for second in range(seconds):
            if renews_binaries:
                self._binaries[self._random.randrange(len(self._binaries))] = self._new_binary()
            for place in self._random.sample(range(self._count), _REPLACED_A_SECOND):
                self._tenants[place].kill()
                self._tenants[place].wait()
                self._tenants[place] = self._new_tenant()
            subprocess.run(self._group.command(*next(self._jobs)), stdout=subprocess.DEVNULL, check=True)
            time.sleep(max(start + second + 1 - time.monotonic(), 0))

    def close(self) -> None:
        for tenant in self._tenants:
            tenant.kill()
            tenant.wait()


@dataclass(frozen=True)
class _Stretch:
    # Of a core, for each busy processor.
    percent: float
    megabytes: float
    peak_megabytes: float


@contextlib.contextmanager
def _daemon(bench: Bench, group: Any) -> Iterator[int]:
    file = bench.scratch / "daemon.jfr"
    flags = [
        f"-XX:StartFlightRecording:filename={file}",
        f"-XX:FlightRecorderOptions:repository={bench.scratch}",
    ]
    before = group.cpu_seconds()
    with subprocess.Popen(
        [bench.nfr, "daemon", "--cgroup", group.name, *flags], stderr=subprocess.DEVNULL
    ) as daemon:
        try:
            yield daemon.pid
        finally:
            used = group.cpu_seconds() - before
            daemon.terminate()
    sampled = json.loads(run([bench.nfr, "view", "hot-methods", "--json", file]).stdout)["time_ns"] / 1e9
    if sampled < 0.9 * used:
        raise RuntimeError(f"the daemon sampled only {sampled:.1f} s of {used:.1f} s")


def _stretches(
    bench: Bench, processes: int, count: int, seconds: int, renews_binaries: bool
) -> list[_Stretch]:
    """They follow a warm-up, in which the real programs' names are read."""
    found = []
    with (
        shared_module("own_cgroup").own_cgroup() as group,
        contextlib.closing(_Crowd(bench, group, processes)) as crowd,
        _daemon(bench, group) as daemon,
    ):
        clock = ~daemon << 3 | 2
        crowd.churn(20, renews_binaries)
        for _ in range(count):
            cost, work = time.clock_gettime(clock), group.cpu_seconds()
            crowd.churn(seconds, renews_binaries)
            percent = 100 * (time.clock_gettime(clock) - cost) / (group.cpu_seconds() - work)
            status = Path(f"/proc/{daemon}/status").read_text()
            peak, now = (int(size) / 1024 for size in re.findall(r"Vm(?:HWM|RSS):\s*(\d+)", status))
            found.append(_Stretch(percent, now, peak))
    return found


def measure(bench: Bench) -> Table:
    table = Table(
        "The daemon at 19 Hz", ["processes", "% of a core for each busy processor", "peak MB", "target"]
    )
    try:
        few, many = (
            _stretches(bench, count, 1, 30 if bench.quick else 60, False)[0] for count in (500, 5000)
        )
    except shared_module("own_cgroup").NoCgroupError as reason:
        table.add(table.skip(reason))
        return table
    holds = few.percent < _PERCENT and few.peak_megabytes < _MEGABYTES
    table.add("500", f"{few.percent:.2f}", f"{few.peak_megabytes:.0f}", table.judge(holds))
    table.add(
        "5,000",
        f"{many.percent:.2f}",
        f"{many.peak_megabytes:.0f}",
        table.judge(many.percent < 1.25 * few.percent),
    )
    table.note(
        f"The target is under {_PERCENT}% and {_MEGABYTES} MB."
        " The same work in 5,000 processes may cost a quarter more."
    )
    return table


def measure_churn(bench: Bench) -> Table:
    table = Table(
        "The daemon, with a new binary each second",
        ["minute", "% of a core for each busy processor", "MB", "peak MB"],
    )
    try:
        stretches = _stretches(bench, 500, 10, 120, True)
    except shared_module("own_cgroup").NoCgroupError as reason:
        table.add(table.skip(reason))
        return table
    for number, each in enumerate(stretches, 1):
        table.add(
            str(2 * number), f"{each.percent:.2f}", f"{each.megabytes:.0f}", f"{each.peak_megabytes:.0f}"
        )
    half, whole = stretches[4].peak_megabytes, stretches[-1].peak_megabytes
    verdict = table.judge(whole < min(1.1 * half, _MEGABYTES))
    table.note(
        f"The peak must stay under {_MEGABYTES} MB, and within a tenth of the first half's: it {verdict}."
    )
    return table
