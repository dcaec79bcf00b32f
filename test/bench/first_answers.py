"""What `nfr top` costs, and what a warm start gains."""

import contextlib
import json
import re
import subprocess
import time
import urllib.error
import urllib.request
from collections.abc import Iterator
from pathlib import Path

from bench import Bench, Command, run
from results import Table, fraction

_PRICES = Path(__file__).resolve().parents[2] / "doc/examples/server/prices.lua"
_SECONDS = {"us": 1e-6, "ms": 1e-3, "s": 1}


@contextlib.contextmanager
def started(command: Command) -> Iterator[tuple[int, str]]:
    """Its id and its first line."""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout is not None
        try:
            yield process.pid, process.stdout.readline().strip()
        finally:
            process.kill()


def is_healthy(address: str) -> bool:
    try:
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{address}/health").close()
    except urllib.error.HTTPError:
        return False
    return True


def first_second_p99(bench: Bench) -> float:
    """In seconds, from when the server is healthy. The run leaves a warm-up file for the next."""
    with started([bench.build / "test/programs/shop", "0", bench.scratch / "shop.jfr"]) as (_, address):
        while not is_healthy(address):
            time.sleep(0.01)
        output = run(["wrk", "-t1", "-c2", "-d1s", "--latency", "-s", _PRICES, address]).stdout
        time.sleep(1.5)
    number, unit = re.findall(r"99%\s+([\d.]+)(\w+)", output)[0]
    return float(number) * _SECONDS[unit]


def measure(bench: Bench) -> Table:
    table = Table("nfr top, and a warm start", ["figure", "measured", "target", "verdict"])
    cost = bench.scratch / "top"
    with started([bench.build / "test/programs/pool", "busy", "half", *["idle"] * 7]) as (pid, _):
        seen = json.loads(
            run([bench.helper("cpu_time"), cost, bench.nfr, "top", "--json", "-d", "10s", str(pid)]).stdout
        )
    share = int(cost.read_text().split()[0]) / 1e6 / seen["seconds"]
    figure = f"{share:.1%} of a core, at {seen['looks'] / seen['seconds']:.0f} polls a second"
    table.add(f"top on {len(seen['processes'])} processes", figure, "< 3%", table.judge(share < 0.03))
    cold, warm = first_second_p99(bench), first_second_p99(bench)
    figure = f"{fraction(warm, cold)} ({1000 * warm:.2f} to {1000 * cold:.1f} ms)"
    table.add(
        "the first second's p99, with replay to without", figure, "≤ 1/5", table.judge(warm <= cold / 5)
    )
    return table
