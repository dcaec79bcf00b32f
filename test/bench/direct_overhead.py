"""All that recording costs a running service, measured whole: with the cache misses that follow a sample.

Two copies of a service run side by side, one of them recorded, and take turns at the same short work.
Where a process lies in memory changes its speed, so each such pair counts as one observation.
"""

import contextlib
import os
import shutil
import signal
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from bench import Bench, Command, run, shared_module
from results import Table, UnavailableError

_SETTINGS: dict[str, tuple[list[str], float]] = {
    "the defaults": ([], 0.5),
    "heap, locks and I/O": (["--alloc", "--locks", "--io"], 2),
}
# Student's t for 95%, by the number of pairs.
_BOUND = {6: 2.57, 20: 2.09}
_TURN_SECONDS = 6
_NOBODY: dict[str, Any] = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
# The first process of its tree, and what does one piece of work.
Service = tuple[int, Callable[[], object]]


@contextlib.contextmanager
def _started(command: Command, directory: Path) -> Iterator[subprocess.Popen[str]]:
    pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
    with subprocess.Popen(
        command, cwd=directory, stdin=pipe, stdout=pipe, stderr=nowhere, text=True, **_NOBODY
    ) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGINT)


def _ask(shell: subprocess.Popen[str], statements: str) -> None:
    assert shell.stdin is not None and shell.stdout is not None
    print(statements, "SELECT 'done';", file=shell.stdin, flush=True)
    if "done\n" not in iter(shell.stdout.readline, ""):
        raise RuntimeError(f"{shell.args!r} has ended")


def _wait_for(socket: Path) -> None:
    shared_module("runners").wait_until(socket.exists, f"{socket} is there")


@contextlib.contextmanager
def _sqlite3(prefix: Command, directory: Path) -> Iterator[Service]:
    work = """CREATE TABLE t AS
        WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 20000)
        SELECT i, printf('%x-%d', i * 2654435761, i) AS name FROM n; CREATE INDEX by_name ON t(name);
        SELECT count(*) FROM t a JOIN t b USING (name) WHERE a.name LIKE '%a%1'; DROP TABLE t;"""
    with _started([*prefix, "sqlite3", ":memory:"], directory) as shell:
        yield shell.pid, lambda: _ask(shell, work)


@contextlib.contextmanager
def _redis(prefix: Command, directory: Path) -> Iterator[Service]:
    socket = directory / "redis.sock"
    load: Command = [
        "redis-benchmark",
        "-s",
        socket,
        "-P",
        "32",
        "-r",
        "10000",
        "-n",
        "20000",
        "-t",
        "set,zadd",
    ]
    options: Command = ["--port", "0", "--unixsocket", socket, "--save", "", "--logfile", "/dev/null"]
    with _started([*prefix, "redis-server", *options], directory) as server:
        _wait_for(socket)
        yield server.pid, lambda: run(load)


@contextlib.contextmanager
def _postgresql(prefix: Command, directory: Path) -> Iterator[Service]:
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    if not (directory / "data").exists():
        creation: Command = [programs / "initdb", "--no-sync", "data"]
        subprocess.run(creation, cwd=directory, check=True, capture_output=True, **_NOBODY)
    options: Command = ["-D", "data", "-k", directory, "-h", "", "-F", "-c", "autovacuum=off"]
    client: Command = [programs / "psql", "-qAth", directory, "postgres"]
    work = "".join(
        f"UPDATE t SET n = n + 1 WHERE id = {i}; SELECT sum(n) FROM t WHERE id BETWEEN {i} AND {i + 500};\n"
        for i in range(0, 20000, 100)
    )
    with _started([*prefix, programs / "postgres", *options], directory) as server:
        ready: Command = [programs / "pg_isready", "-qh", directory]
        shared_module("runners").wait_until(
            lambda: subprocess.run(ready).returncode == 0, "PostgreSQL is ready"
        )
        with _started(client, directory) as shell:
            table = "CREATE TABLE t AS SELECT id, 0 AS n FROM generate_series(1, 20000) id;"
            _ask(shell, f"DROP TABLE IF EXISTS t; {table} CREATE INDEX ON t(id); ANALYZE t;")
            yield server.pid, lambda: _ask(shell, work)


_SERVICES = {"sqlite3": _sqlite3, "redis-server": _redis, "psql": _postgresql}


def _cpu_of_tree(pid: int) -> float:
    children = shared_module("attached").children_of(pid)
    return time.clock_gettime(~pid << 3 | 2) + sum(map(_cpu_of_tree, children))


def _percent_more(plain: Service, recorded: Service) -> float:
    """After a warm-up, in which the recorder reads the names."""
    for seconds in (1, _TURN_SECONDS):
        before = [_cpu_of_tree(pid) for pid, _ in (plain, recorded)]
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            for _, work in (plain, recorded, recorded, plain):
                work()
    return 100 * ((_cpu_of_tree(recorded[0]) - before[1]) / (_cpu_of_tree(plain[0]) - before[0]) - 1)


def _observe(program: str, prefix: Command, directory: Path) -> float:
    if shutil.which(program) is None:
        raise UnavailableError(f"{program} is not installed")
    service = _SERVICES[program]
    with service([], directory / "plain") as plain, service(prefix, directory / "recorded") as recorded:
        return _percent_more(plain, recorded)


def measure(bench: Bench) -> Table:
    pairs = min(_BOUND) if bench.quick else max(_BOUND)
    columns = ["service", "recording", f"more CPU, % (95% confidence, {pairs} pairs)", "target", "verdict"]
    table = Table("Total overhead on a running service, the recorder's CPU included", columns)
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        for part in ("bin", "lib"):
            shutil.copytree(bench.build / part, directory / part, symlinks=True)
        for path in (directory, directory / "plain", directory / "recorded"):
            path.mkdir(exist_ok=True)
            path.chmod(0o777)
        for program in _SERVICES:
            title = program.replace("psql", "PostgreSQL")
            for setting, (options, target) in _SETTINGS.items():
                prefix: Command = [directory / "bin/nfr", "record", *options, "--"]
                try:
                    percents = [_observe(program, prefix, directory) for _ in range(pairs)]
                except UnavailableError as obstacle:
                    table.add(title, table.skip(obstacle))
                    break
                mean, margin = (
                    statistics.mean(percents),
                    _BOUND[pairs] * statistics.stdev(percents) / pairs**0.5,
                )
                verdict = table.judge(mean <= target) + (
                    ", within the noise" if abs(mean - target) < margin else ""
                )
                table.add(title, setting, f"{mean:.2f} ± {margin:.2f}", f"≤ {target}", verdict)
    return table
