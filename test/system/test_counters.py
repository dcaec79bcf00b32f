"""`nfr record -e`: page faults, context switches and the processor's counters as measures."""

import json
import os
import re
import signal

import pytest

from always_on import START, Launcher
from attached import Attachment, require, runnable, running
from pages import measure, page_of, pasted, summary
from pprof_file import read_pprof
from recorded import program, record
from recordings import collapsed, hot_methods

FAULTS = ("-e", "page-faults")
PAGES = {"touch_6000": 6000, "touch_4000": 4000, "touch_2000": 2000}


def totals(nfr, file, *options):
    return {row["function"]: row["total"] for row in hot_methods(nfr, file, *options)["rows"]}


def pages(count):
    """A thread has a counter on each processor, and what that holds at the end is not sampled."""
    return pytest.approx(count, abs=101 * min(len(os.sched_getaffinity(0)), 8))


@pytest.mark.parametrize("source", ["agent", "kernel"])
def test_page_faults_fall_where_they_happen(unprivileged, build, source):
    require(unprivileged, "kernel")
    counted = runnable(unprivileged, build, "counted")
    recorded = record(unprivileged, unprivileged.directory, *FAULTS, "--source", source, "--", counted)
    assert "nfr view hot-methods -e page-faults" in recorded.result.stderr
    found = totals(unprivileged, recorded.file, *FAULTS, "--process", "counted")
    assert {name: found[name] for name in PAGES} == {name: pages(count) for name, count in PAGES.items()}
    assert all(
        "main" in stack for stack in collapsed(unprivileged, recorded.file, *FAULTS) if "touch_2000" in stack
    )


def test_a_counter_has_the_views_of_any_measure(nfr, build, browser, jdk17, tmp_path):
    require(nfr, "kernel")
    file = record(nfr, tmp_path, *FAULTS, "--", program(build, "counted")).file
    answer = hot_methods(nfr, file, *FAULTS)
    count = answer["samples"]
    assert (answer["unit"], count) == (
        "events",
        sum(e["values"]["weight"] for e in jdk17.events(file, "nfr.PageFaultSample")),
    )
    assert f"{count:,} page faults" in nfr("view", "hot-methods", *FAULTS, file).stdout
    profile = read_pprof(nfr("export", "--format", "pprof", *FAULTS, file, text=False).stdout)
    assert profile.totals == {"samples/count": count // 101, "page-faults/count": count}
    assert json.loads(nfr("diff", "--json", *FAULTS, file, file).stdout)["unit"] == "events"
    browser.open(page_of(nfr, "report", file, *FAULTS))
    assert (measure(browser), pasted(nfr, browser)["samples"]) == ("Page faults", count)
    assert summary(browser).startswith(f"{count:,} page faults")


def test_context_switches_are_sampled_or_refused(nfr, unprivileged, build):
    for user in (nfr, unprivileged):
        file, counted = unprivileged.directory / f"{id(user)}.jfr", runnable(user, build, "counted")
        sees_the_kernel = require(user, "kernel")
        result = user("record", "-e", "context-switches=1", "-o", file, "--", counted)
        assert result.returncode == (0 if sees_the_kernel else 1), result.stderr
        if sees_the_kernel:
            # It may also be preempted, and a sleep may be over before the thread has left the processor.
            assert 50 <= totals(user, file, "-e", "context-switches")["sleep_100"] <= 300
        else:
            assert "they happen in the kernel, which this user may not sample" in result.stderr


def test_a_hardware_counter_is_sampled_or_refused(nfr, build, tmp_path):
    require(nfr, "kernel")
    result = nfr("record", "-e", "instructions=1000003", "--", program(build, "split"), 0.1, cwd=tmp_path)
    if result.returncode == 0:
        assert totals(nfr, tmp_path / "recording.jfr", "-e", "instructions")["main"] > 1e7
    else:
        assert (result.returncode, result.stdout, list(tmp_path.iterdir())) == (1, "", [])
        assert "cannot sample instructions: this machine has no such counter" in result.stderr


def test_a_running_process_is_counted_from_then_on(nfr, build, tmp_path):
    require(nfr, "kernel")
    with running(nfr, program(build, "counted"), "wait") as target:
        target.ask("before")
        attachment = Attachment(nfr, target.pid, tmp_path, *FAULTS)
        target.ask("during")
        file = attachment.interrupt().file
    assert totals(nfr, file, *FAULTS)["touch_6000"] == pages(6000)


def test_a_recorder_that_runs_already_takes_a_counter(nfr, build, tmp_path):
    require(nfr, "kernel")
    command = [nfr.path, START, program(build, "counted"), "wait"]
    with Launcher(nfr, build, tmp_path).start_command(command, {}) as service:
        attachment = Attachment(nfr, service.pid, tmp_path, *FAULTS)
        assert "through the recorder" in attachment.greeting
        service.work("during")
        file = attachment.interrupt().file
    assert totals(nfr, file, *FAULTS)["touch_6000"] == pages(6000)


def test_counts_that_the_recorder_misses_are_shown_as_lost(nfr, build, tmp_path):
    require(nfr, "kernel")
    if tuple(map(int, re.findall(r"\d+", os.uname().release)[:2])) < (6, 0):
        pytest.skip("before Linux 6.0 a ring tells of a loss only with its next record")
    with running(nfr, program(build, "counted"), "wait") as target:
        attachment = Attachment(nfr, target.pid, tmp_path, "-e", "page-faults=1")
        attachment.process.send_signal(signal.SIGSTOP)
        target.ask("meanwhile")
        attachment.process.send_signal(signal.SIGCONT)
        recorded = attachment.interrupt()
    found = totals(nfr, recorded.file, *FAULTS)
    assert found["[lost]"] + found["touch_6000"] == pytest.approx(6000, abs=100)
    assert "page-faults came too fast" in recorded.result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("record", "-e", "page-fault", "--", "true"), "did you mean 'page-faults'"),
        (("record", "-e", "cycles=0", "--", "true"), "must be from 1 to"),
        (("record", "-e", "cycles=often", "--", "true"), "not 'often'"),
        (("view", "hot-methods", "-e", "cycle", "a.jfr"), "did you mean 'cycles'"),
        (("flame", "-e", "cycles", "--wall", "a.jfr"), "exclude each other"),
    ],
)
def test_mistakes(nfr, tmp_path, arguments, message):
    result = nfr(*arguments, cwd=tmp_path)
    assert (result.returncode, message in result.stderr) == (2, True), result.stderr
