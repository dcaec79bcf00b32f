"""`nfr export` to other tools' formats. Go's pprof reads its own."""

import json
import os
import pty
import re
import shutil
from collections import Counter

import pytest

from made_up import MadeUp
from recorded import SOURCES, record
from recordings import collapsed, hot_methods


@pytest.fixture(scope="module")
def file(nfr, tmp_path_factory):
    binary = tmp_path_factory.mktemp("exports") / "threads"
    assert nfr.run("gcc", "-O2", "-g", "-D_GNU_SOURCE", "-o", binary, SOURCES / "threads.c").returncode == 0
    return record(nfr, binary.parent, "--wall", "--", binary).file


def export(nfr, file, name, *options):
    output = file.with_suffix(f".{name}")
    result = nfr("export", "--format", name, "-o", output, *options, file)
    assert result.returncode == 0, result.stderr
    return output


def pprof(nfr, profile, *options):
    go = (
        os.environ.get("NFR_GO")
        or shutil.which("go")
        or pytest.skip("no go: run ./configure --install-packages=test")
    )
    result = nfr.run(go, "tool", "pprof", *options, profile, timeout=300)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("options", [(), ("--wall",), ("--thread", "third")], ids=["cpu", "wall", "filtered"])
def test_pprof_has_our_totals(nfr, file, options):
    view = hot_methods(nfr, file, *options)
    profile = export(nfr, file, "pprof", *options)
    assert profile.read_bytes().startswith(b"\x1f\x8b")
    top = pprof(nfr, profile, "-top", "-nodefraction=0", "-sample_index=samples")
    rows = re.findall(
        r"^ +(\d+) +\S+% +\S+% +(\d+) +\S+% +(.+?)(?: \((?:partial-)?inline\))?$", top, re.MULTILINE
    )
    assert f"of {view['samples']} total" in top
    names = Counter(row["function"] for row in view["rows"])
    ours = {
        (row["self"], row["total"], row["function"]) for row in view["rows"] if names[row["function"]] == 1
    }
    assert ours <= {(int(own), int(total), name) for own, total, name in rows}
    assert f"of {view['time_ns'] // 10**6}ms total" in pprof(nfr, profile, "-top", "-unit=ms")


def test_pprof_has_mappings_lines_and_labels(nfr, file):
    raw = pprof(nfr, export(nfr, file, "pprof"), "-raw")
    binary = file.with_name("threads")
    build_id = re.search(r"Build ID: (\w+)", nfr.run("readelf", "-n", binary).stdout)[1]
    assert re.search(rf"^1: 0x\w+/0x\w+/0x\w+ {binary} {build_id} \[FN\]", raw, re.MULTILINE)
    assert re.search(r"0x\w{6,} M=1 count_to /\S+:[1-9]\d*\b.*\n +spin /\S+:[1-9]", raw)
    assert "thread:[zweiter-größe]" in raw


def test_speedscope_has_each_threads_stacks(nfr, file):
    document = json.loads(export(nfr, file, "speedscope").read_text())
    names = [frame["name"] for frame in document["shared"]["frames"]]
    stacks = Counter()
    for profile in document["profiles"]:
        assert (profile["type"], profile["unit"], profile["endValue"]) == (
            "sampled",
            "nanoseconds",
            sum(profile["weights"]),
        )
        for stack, weight in zip(profile["samples"], profile["weights"], strict=True):
            stacks[tuple(names[frame] for frame in stack)] += weight // 10**7
    assert stacks == collapsed(nfr, file)
    assert len(document["profiles"]) == 3


def slices(trace):
    """The name, start and end in seconds of each, which must nest."""
    open_slices, last_time, found = {}, {}, []
    for event in json.loads(trace.read_text())["traceEvents"]:
        if event["ph"] in "BE":
            assert event["ts"] >= last_time.get(event["tid"], 0)
            last_time[event["tid"]] = event["ts"]
        if event["ph"] == "B":
            open_slices.setdefault(event["tid"], []).append(event)
        if event["ph"] == "E":
            begun = open_slices[event["tid"]].pop()
            found.append((begun["name"], round(begun["ts"] / 1e6, 3), round(event["ts"] / 1e6, 3)))
    assert not any(open_slices.values())
    return found


def test_a_trace_joins_runs_of_samples_and_leaves_gaps(nfr, file, tmp_path):
    made = MadeUp().samples(["main", "a"], 100, start=1, end=2).samples(["main", "b"], 100, start=2, end=3)
    trace = export(
        nfr, made.samples(["main", "b"], 100, start=5, end=6).write(tmp_path / "made.jfr"), "trace"
    )
    assert slices(trace) == [
        ("a", 0.995, 1.995),
        ("b", 1.995, 2.995),
        ("main", 0.995, 2.995),
        ("b", 4.995, 5.995),
        ("main", 4.995, 5.995),
    ]
    for options in ((), ("--wall",)):
        assert "named_by_prctl" in {name for name, *_ in slices(export(nfr, file, "trace", *options))}


def test_a_binary_format_stays_off_the_terminal(nfr, file):
    ours, theirs = pty.openpty()
    result = nfr("export", "--format", "pprof", file, stdout=theirs)
    os.close(ours)
    os.close(theirs)
    assert (result.returncode, "Name a file with -o" in result.stderr) == (2, True)
