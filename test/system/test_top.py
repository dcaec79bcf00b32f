"""`nfr top`, as a user without privileges."""

import contextlib
import itertools
import json
import os
import pty
import signal
import subprocess
import time
from pathlib import Path

import pytest

import workloads
from attached import children_of, require, running
from recorded import of_type, program, read_line
from runners import wait_until

PROCESSORS = sorted(os.sched_getaffinity(0))


@contextlib.contextmanager
def pool(nfr, build, *roles, prefix=()):
    path = program(build, "pool")
    copy = path if not hasattr(nfr, "copy") else nfr.directory.parent / "programs" / "pool"
    with nfr.started(
        *prefix, copy if copy.exists() else nfr.copy(path), *roles, stdin=subprocess.PIPE
    ) as process:
        assert read_line(process.stdout) == "started\n"
        yield process


def top(nfr, *arguments, duration="500ms"):
    result = nfr("top", "--json", "-d", duration, *arguments)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def seen_as(nfr, pid, verdict, duration="500ms"):
    seen = top(nfr, pid, duration=duration)
    assert seen["verdict"] == verdict, seen
    return seen


def spread_workers(parent):
    """The scheduler may leave two on one processor for seconds, and then they are starved."""
    for worker, processor in zip(children_of(parent), itertools.cycle(PROCESSORS)):
        os.sched_setaffinity(worker, [processor])


@pytest.mark.parametrize(("roles", "verdict"), [([], "idle"), (["stuck"], "disk")])
def test_verdicts_on_threads_that_want_no_processor(unprivileged, build, roles, verdict):
    with pool(unprivileged, build, *roles) as process:
        wait_until(lambda: all(map(children_of, children_of(process.pid))), "the worker is stuck")
        seen_as(unprivileged, process.pid, verdict)


# On a busy machine the true verdict on these is "starved".
@pytest.mark.quiet
@pytest.mark.skipif(len(PROCESSORS) < 2, reason="it needs two processors")
@pytest.mark.parametrize(
    ("roles", "verdict"),
    [
        (["idle", "idle"], "idle"),
        (["stuck", "idle"], "disk"),
        (["busy", "idle", "idle"], "one-hot"),
        (["threads", "busy", "idle"], "one-hot"),
        (["busy", "busy"], "saturated"),
        (["half", "idle"], "mixed"),
    ],
)
def test_each_verdict(unprivileged, build, roles, verdict):
    with pool(unprivileged, build, *roles) as process:
        spread_workers(process.pid)
        seen = seen_as(unprivileged, process.pid, verdict, duration="5s")
    if verdict == "one-hot":
        assert seen["next"].startswith(f"nfr record -p {seen['processes'][0]['pid']} ")


@pytest.mark.parametrize("priority", [(), ("chrt", "--idle", 0)], ids=["equal", "lowest"])
def test_a_process_that_shares_its_processor_is_starved(unprivileged, build, priority):
    """With the lowest priority one wait outlasts the look, and the scheduler has not yet counted it."""
    pinned = ("taskset", "-c", PROCESSORS[0])
    with (
        pool(unprivileged, build, "busy", prefix=(*pinned, *priority)) as process,
        pool(unprivileged, build, "busy", "busy", prefix=pinned),
    ):
        looks = [seen_as(unprivileged, process.pid, "starved") for _ in range(3)]
    for seen in looks:
        assert 40 < max(row["queue_delay_percent"] for row in seen["processes"]) < 101


@pytest.mark.quiet
@pytest.mark.skipif(len(PROCESSORS) < 2, reason="it needs two processors")
def test_nginx_under_wrk(unprivileged):
    nfr = unprivileged
    job = workloads.WORKLOADS["nginx"].prepare(nfr.directory, 60)
    # Otherwise a lone client must connect again every thousand requests, to either worker.
    settings = nfr.directory / "nginx.conf"
    settings.write_text(settings.read_text().replace("http {", "http { keepalive_requests 1000000000;"))
    with nfr.started(*job.command) as server:
        wait_until(lambda: workloads.is_listening(nfr.directory), "nginx listens")
        assert len(seen_as(nfr, server.pid, "idle")["processes"]) in (2, 3)
        spread_workers(server.pid)
        with nfr.started(*job.load):
            seen_as(nfr, server.pid, "saturated", duration="5s")
        with nfr.started(*(word.replace("-c32", "-c1") for word in job.load)):
            seen_as(nfr, server.pid, "one-hot", duration="5s")


def test_cpu_is_the_schedulers_own_count(unprivileged, build):
    def scheduled(pid):
        return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9

    nfr = unprivileged
    with pool(nfr, build, "half") as process:
        worker = int(nfr.run("pgrep", "-P", process.pid).stdout)
        # It stands still at both ends, so that the two counts are of the same stretch.
        os.kill(worker, signal.SIGSTOP)
        watching = nfr.popen("top", "--json", "-d", "60s", process.pid)
        wait_until(
            lambda: (
                f"/proc/{worker}/task/{worker}/stat" in nfr.run("ls", "-l", f"/proc/{watching.pid}/fd").stdout
            ),
            "it watches",
        )
        before = scheduled(worker)
        os.kill(worker, signal.SIGCONT)
        time.sleep(1)
        os.kill(worker, signal.SIGSTOP)
        time.sleep(0.2)
        watching.send_signal(signal.SIGINT)
        row = json.loads(watching.communicate(timeout=60)[0])["processes"][0]
        assert row["cpu_percent"] == pytest.approx(100 * (scheduled(worker) - before) / row["seconds"], abs=2)
    assert (row["pid"], row["name"], row["stopped_percent"] > 0) == (worker, "a) b (c", True)


def test_threads_channels_memory_and_a_recording(nfr, jdk25, build, tmp_path):
    with pool(nfr, build, "threads", "growing", "idle") as one, pool(nfr, build, "churn") as other:
        seen = top(nfr, "--threads", "-o", tmp_path / "top.jfr", one.pid, other.pid, duration="1500ms")
        text = nfr("top", "--threads", "-d", "300ms", one.pid).stdout
    growing = next(row for row in seen["processes"] if row["pid"] == one.pid)
    assert growing["resident_bytes_per_second"] > 10**6
    assert sorted(thread["name"] for thread in growing["threads"]) == ["a) b (c", "a) b (c", "pool"]
    assert "sleep" in growing["wait_channels"][0]["name"]
    assert any(row["ended"] for row in seen["processes"])
    assert ("\x1b" in text, text.count("a) b (c"), "\nNext: " in text) == (
        False,
        2 + ("a) b (c (" in text),
        True,
    )
    states = of_type(jdk25.events(tmp_path / "top.jfr"), "nfr.ThreadStates")
    assert {thread["tid"] for thread in growing["threads"]} <= {
        state["eventThread"]["osThreadId"] for state in states
    }


def test_another_users_wait_channel_is_hidden(nfr, unprivileged, build):
    if os.geteuid() != 0:
        pytest.skip("it needs two users")
    with pool(nfr, build) as process:
        assert top(unprivileged, process.pid)["processes"][0]["wait_channels"] == [
            {"name": None, "percent": pytest.approx(100, abs=20)}
        ]
        assert "(hidden)" in unprivileged("top", "-d", "200ms", process.pid).stdout


def test_it_is_live_on_a_terminal_and_ends_with_its_processes(nfr, build):
    ours, theirs = pty.openpty()
    with pool(nfr, build, "threads", "idle") as process:
        watching = nfr.popen("top", process.pid, stdout=theirs)
        os.close(theirs)
        screen = b""
        while b"Ctrl-C" not in screen:
            screen += os.read(ours, 4096)
    assert watching.wait(60) == 0
    while b"Next: " not in screen:
        screen += os.read(ours, 4096)
    os.close(ours)
    assert screen.count(b"\x1b[H") >= 2


def test_functions_are_live_and_add_up_to_the_recording(nfr, build, tmp_path):
    require(nfr, "kernel")
    ours, theirs = pty.openpty()
    with running(nfr, program(build, "titled")) as target:
        watching = nfr.popen("top", "--functions", "-o", tmp_path / "top.jfr", target.pid, stdout=theirs)
        os.close(theirs)
        screen = b""
        while b"serve" not in screen:
            target.ask("")
            screen += os.read(ours, 4096)
        watching.send_signal(signal.SIGINT)
        with contextlib.suppress(OSError):
            while more := os.read(ours, 4096):
                screen += more
        assert watching.wait(60) == 0
        idle = top(nfr, "--functions", target.pid, duration="100ms")
    os.close(ours)
    totals = screen.decode().rpartition("\x1b[J")[2].replace("\r", "")
    assert totals == nfr("view", "hot-methods", "--width", 80, tmp_path / "top.jfr").stdout
    assert ("serve" in totals, idle["view"], idle["rows"]) == (True, "hot-methods", [])


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--functions", 2**31 - 1, "--threads"], 2, "takes no --threads"),
        (["--functions", 2**31 - 1], 1, "no such process"),
        (["x"], 2, "not a process id"),
        ([2**31 - 1], 1, "no such process"),
        (["-d", "1ms", 1], 2, "at least 100ms"),
        (["-o", "/nowhere/a.jfr", 2**31 - 1], 1, "cannot write"),
    ],
)
def test_mistakes(nfr, arguments, status, message):
    result = nfr("top", *arguments)
    assert (result.returncode, message in result.stderr) == (status, True), result.stderr
