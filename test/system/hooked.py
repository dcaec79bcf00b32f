"""Reading the events that come from the agent's hooks."""

import json
import re
from collections import Counter
from pathlib import Path

from runners import Nfr

ALL_HOOKS = ("--alloc", "--locks", "--io", "--sockets")
MB = 1 << 20


def hooked_library(nfr: Nfr) -> Path:
    return nfr.path.parents[1] / "lib" / "nfr" / "libnfr.so"


def recorded_with(nfr: Nfr, directory: Path, *arguments: object, **options: object) -> tuple[Path, str, str]:
    """The file, the program's output, and nfr's messages."""
    file = directory / "out.jfr"
    result = nfr("record", "-o", file, *arguments, **options)
    assert result.returncode == 0, result.stderr
    return file, result.stdout, result.stderr


def events(nfr: Nfr, file: Path, name: str, depth: int = 1) -> list[dict]:
    result = nfr("print", "--json", "--stack-depth", depth, "--events", name, file)
    assert result.returncode == 0, result.stderr
    return [event["values"] for event in json.loads(result.stdout)["recording"]["events"]]


def functions(event: dict) -> list[str]:
    """Innermost first."""
    frames = event["stackTrace"]["frames"] if event["stackTrace"] else []
    return [frame["method"]["name"] for frame in frames] or ["[no stack]"]


def seconds(duration: str) -> float:
    return float(re.fullmatch(r"PT(.*)S", duration)[1])


def allocated(nfr: Nfr, file: Path) -> Counter[str]:
    """Bytes by the function that asked for them."""
    totals: Counter[str] = Counter()
    for event in events(nfr, file, "jdk.ObjectAllocationSample"):
        totals[functions(event)[0]] += event["weight"]
    return totals


def last_heaps(nfr: Nfr, file: Path) -> list[tuple[dict, Counter[str]]]:
    """Of each program that a process has run, oldest first: its last summary, and live bytes by function."""
    rows = events(nfr, file, "nfr.LiveHeap")
    summaries = sorted(events(nfr, file, "nfr.HeapSummary"), key=lambda summary: summary["startTime"])
    heaps = []
    for summary in {(each["pid"], each["program"]): each for each in summaries}.values():
        live: Counter[str] = Counter()
        for row in rows:
            live[functions(row)[0]] += row["bytes"] if row["startTime"] == summary["startTime"] else 0
        assert sum(live.values()) == summary["bytes"]
        # What the C library keeps for itself is a few blocks.
        heaps.append((summary, Counter({name: size for name, size in live.items() if size > MB})))
    return heaps
