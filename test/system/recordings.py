"""Reading recordings with nfr itself."""

import json
from collections import Counter
from pathlib import Path

from runners import Nfr


def collapsed(nfr: Nfr, file: Path, *options: str) -> dict[tuple[str, ...], int]:
    """The number of samples of each stack, whose frames run from the root to the leaf."""
    result = nfr("export", "--format", "collapsed", *options, file)
    assert result.returncode == 0, result.stderr
    counts: Counter[tuple[str, ...]] = Counter()
    for line in result.stdout.splitlines():
        stack, _, count = line.rpartition(" ")
        counts[tuple(stack.split(";"))] += int(count)
    return dict(counts)


def hot_methods(nfr: Nfr, file: Path, *options: str) -> dict:
    result = nfr("view", "hot-methods", "--json", *options, file)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)
