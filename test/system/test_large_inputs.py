"""Inputs that are large, or claim to be: memory stays bounded, and what is left out is said."""

import gzip
import json
import struct
from collections import Counter

import pytest

from distinct_stacks import write_distinct_stacks
from made_up import MadeUp
from small_chunks import chunk

STACKS = 2 * 8000
GIGABYTE = 2**30


@pytest.fixture(scope="module")
def distinct(tmp_path_factory):
    """It has more calls than a tree holds before it is folded."""
    return write_distinct_stacks(tmp_path_factory.mktemp("large") / "distinct.jfr", 2, STACKS // 2)


def test_a_comparison_of_folded_trees_has_exact_totals(nfr, distinct):
    result = nfr("diff", "--json", "--limit", "0", distinct, distinct)
    rows = {row["function"]: row for row in json.loads(result.stdout)["rows"]}
    for function, samples in {"main": STACKS, "phase1": STACKS // 2, "rare": STACKS // 10}.items():
        assert rows[function]["total"]["before"] == rows[function]["total"]["after"] == samples * 10**7
    assert "[rare calls]" not in rows


def test_the_pages_say_what_they_have_folded(nfr, distinct):
    for command in (["flame"], ["report"], ["diff", distinct]):
        page = nfr(*command, distinct, "-o", distinct.with_suffix(".html"))
        assert page.returncode == 0, page.stderr
        assert "100.0% of the samples have [rare calls]" in distinct.with_suffix(".html").read_text()


def test_collapsed_stacks_are_never_folded(nfr, distinct):
    lines = nfr("export", distinct).stdout.splitlines()
    assert len(lines) == STACKS
    assert min(line.count(";") for line in lines) == 102


def test_a_trace_of_distinct_stacks_keeps_each_leaf(nfr, distinct):
    result = nfr("export", "--format", "trace", distinct)
    assert "of the trace's samples have [rare calls]" in result.stderr
    begun = Counter(each["name"] for each in json.loads(result.stdout)["traceEvents"] if each["ph"] == "B")
    assert begun["leaf"] == STACKS


def test_a_trace_that_would_be_huge_takes_longer_steps(nfr, tmp_path):
    made = MadeUp(seconds=100)
    thread = made.thread("main", 100)
    stacks = [made.stack(["main", *[name * 5000] * 10]) for name in "abc"]
    for number in range(10_000):
        made.event("jdk.ExecutionSample", (number + 1) / 100, thread, stacks[number % 3])
    trace = tmp_path / "trace.json"
    result = nfr("export", "--format", "trace", "-o", trace, made.write(tmp_path / "long.jfr"))
    assert "one stack for each 40" in result.stderr
    assert trace.stat().st_size < 200 * 2**20
    slices = [each for each in json.loads(trace.read_text())["traceEvents"] if each["ph"] in "BE"]
    trace.unlink()
    assert (slices[0]["name"], slices[0]["ts"], slices[-1]["ts"]) == ("main", 0, 100e6)
    assert sum(each.get("name") == "main" for each in slices) == 1


@pytest.mark.parametrize("claimed", [4 * GIGABYTE, 400 * 2**20, None], ids=["huge", "large", "text"])
def test_a_small_gzip_file_that_unpacks_to_gigabytes(claimed, nfr, tmp_path):
    start = chunk({"main": 1})
    start = start[:8] + struct.pack(">Q", claimed) + start[16:] if claimed else b"main;"
    filling = gzip.compress((b"\0" if claimed else b"a") * 2**24, 9)
    (tmp_path / "bomb.gz").write_bytes(gzip.compress(start) + filling * 256)
    result = nfr.run("prlimit", f"--as={GIGABYTE}", "--cpu=20", nfr.path, "flame", "bomb.gz", cwd=tmp_path)
    assert result.returncode in (1, 3)
    assert "unpacks to far more" in result.stderr


@pytest.mark.parametrize("megabytes", [8, 14, 20])
def test_lack_of_memory_is_not_called_damage(megabytes, nfr, distinct):
    result = nfr.run("prlimit", f"--data={megabytes * 2**20}", nfr.path, "flame", "-o", "-", distinct)
    assert (result.returncode, result.stdout) == (1, "")
    assert "not enough memory" in result.stderr
    assert "damaged" not in result.stderr
