"""Counts the stacks that were really captured behind a recording's samples.

A timer that fires late stands for several intervals, and nfr writes its stack once for each. The copies
precede the real sample at even steps. Real samples jitter by microseconds, so they seldom look like that.
"""

import collections
import datetime
import itertools
import re
from pathlib import Path

from bench import shared_module
from results import UnavailableError

# The recorder rounds an even step down to whole nanoseconds.
_ROUNDING_NANOS = 4


def _nanos(timestamp: str) -> int:
    digits = re.search(r"\.(\d+)", timestamp)
    whole = datetime.datetime.fromisoformat(re.sub(r"\.\d+", "", timestamp))
    return int(whole.timestamp()) * 10**9 + (int(digits[1].ljust(9, "0")) if digits else 0)


def count(recording: Path, interval_nanos: int) -> int:
    find_jdk = shared_module("make.conda_tools").find_jdk
    version = next((version for version in (25, 17) if find_jdk(version)), None)
    if version is None:
        raise UnavailableError("counting captures needs a JDK's jfr tool")
    jdk = shared_module("jdk_tool").Jdk(version, find_jdk(version))
    threads: dict[int, list[int]] = collections.defaultdict(list)
    for event in jdk.events(recording, "jdk.ExecutionSample", stack_depth=0):
        values = event["values"]
        threads[values["sampledThread"]["javaThreadId"]].append(_nanos(values["startTime"]))
    captures = 0
    for times in threads.values():
        steps = [later - earlier for earlier, later in itertools.pairwise(sorted(times))]
        captures += len(times) - sum(
            step == interval_nanos or 0 <= before - step < _ROUNDING_NANOS
            for before, step in itertools.pairwise([0, *steps])
        )
    return captures
