"""Processes and threads that have ended keep their rows and their lifetimes."""

import json
import os
from collections import Counter

import pytest

from attached import require, runnable
from recorded import instant, of_type, seconds

# The suspend and proc sources find a start or an end by looking, which a busy machine delays.
SLACK_SECONDS = 0.3


@pytest.mark.parametrize(
    ("source", "way"),
    [("agent", "always on"), ("kernel", "always on"), ("suspend", "record"), ("proc", "always on")],
)
def test_rows_and_lifetimes(source, way, unprivileged, build):
    nfr, file = unprivileged, unprivileged.directory / "out.jfr"
    require(nfr, source)
    if way == "record":
        options = [
            "record",
            "--source",
            source,
            "--wall",
            "--set",
            "jdk.ThreadCPULoad#period=10s",
            "-o",
            file,
        ]
    else:
        options = [f"-XX:StartFlightRecording:source={source},wall=true,filename={file}"]
    result = nfr(*options, runnable(nfr, build, "mortals"))
    assert result.returncode == 0, result.stderr
    told = [line.split() for line in result.stdout.splitlines()]
    assert Counter(name for name, *_ in told) == {"child": 2, "thread": 2, "brief": 10}

    def rows(view, key):
        return {row[key]: row for row in json.loads(nfr("view", "--json", view, file).stdout)["rows"]}

    loads, starts = rows("thread-cpu-load", "thread_id"), rows("thread-start", "thread_id")
    processes = rows("system-processes", "pid")
    events = json.loads(nfr("print", "--json", "--events", "nfr.WallClockSample", file).stdout)
    wall = Counter()
    for event in of_type(events["recording"]["events"], "nfr.WallClockSample"):
        wall[event["eventThread"]["osThreadId"]] += seconds(event["duration"])

    assert all(row["duration"] for row in starts.values())
    for name, thread, lifetime, cpu in ((name, int(t), float(a), float(b)) for name, t, a, b in told):
        if name == "brief" and source in ("suspend", "proc"):
            continue
        duration = starts[thread]["duration"] / 1e9
        assert duration == pytest.approx(lifetime, abs=SLACK_SECONDS)
        assert wall[thread] == pytest.approx(duration, abs=0.1 * duration + 0.005)
        if name == "brief":
            continue
        load = (loads[thread]["user"] + loads[thread]["system"]) * os.cpu_count()
        assert load * duration == pytest.approx(cpu, rel=0.6)
        if name == "child":
            row = processes[thread]
            observed = instant(row["last_observed"]) - instant(row["first_observed"])
            assert observed == pytest.approx(lifetime, abs=SLACK_SECONDS)


def test_a_thread_that_ran_another_program_and_still_lives_has_no_duration(nfr, tmp_path):
    file = tmp_path / "out.jfr"
    result = nfr("record", "-d", "500ms", "-o", file, "--", "sh", "-c", "exec sleep 1")
    assert result.returncode == 0, result.stderr
    rows = json.loads(nfr("view", "--json", "thread-start", file).stdout)["rows"]
    assert [(row["thread"], row["duration"]) for row in rows] == [("sleep", None)]
