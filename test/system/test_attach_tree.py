"""What an attached recording covers, and how it ends."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from attached import Attachment, cpu_seconds, each_source, require, runnable, running, whole_share
from recorded import functions, of_type, program, record
from recordings import collapsed
from runners import wait_until


@pytest.fixture
def target(nfr, build):
    with running(nfr, program(build, "resident"), 2) as started:
        yield started


@each_source
def test_present_and_future_threads_and_children(source, target, nfr, jdk, tmp_path, about):
    require(nfr, source, target.pid)
    target.ask("work", 0.2)
    attachment = Attachment(nfr, target.pid, tmp_path, "--source", source, "-i", "2ms")
    for order in ("work", "thread", "child"):
        target.ask(order, 0.3)
    recorded = attachment.interrupt()
    for function in ("work", "work_in_thread", "work_in_child"):
        assert recorded.count(function) == about(150, 22.5, 0.002)
    assert whole_share(recorded) >= 0.99
    assert "unsampled (" not in recorded.result.stderr

    events = jdk.events(recorded.file)
    owners = {
        function: (sample["sampledThread"]["osName"], sample["sampledThread"]["osProcessId"] == target.pid)
        for sample in of_type(events, "jdk.ExecutionSample")
        for function in functions(sample)
    }
    assert (owners["work_in_thread"], owners["work_in_child"]) == (("latecomer", True), ("resident", False))
    assert [event["source"] for event in of_type(events, "nfr.SampleSource")] == [source]
    assert [event["parentPid"] for event in of_type(events, "jdk.ProcessStart")] == [target.pid]
    assert len(of_type(events, "jdk.ThreadStart")) == 2
    assert any(event["name"].endswith("libc.so.6") for event in of_type(events, "jdk.NativeLibrary"))


@each_source
def test_system_time_is_all_there(source, unprivileged, build, about):
    with running(unprivileged, runnable(unprivileged, build, "resident")) as target:
        has_stacks = require(unprivileged, source, target.pid)
        attachment = Attachment(
            unprivileged, target.pid, unprivileged.directory, "--source", source, "-i", "2ms"
        )
        target.ask("work", 0.4)
        target.ask("read", 0.4)
        recorded = attachment.interrupt()
    assert recorded.samples == about(400, 40, 0.002)
    assert recorded.count("read_zeros" if has_stacks else "[system time]") == about(200, 40, 0.002)
    assert ("as [system time] without stacks" in recorded.result.stderr) != has_stacks


def test_kernel_frames(target, nfr, jdk17, tmp_path):
    if not require(nfr, "kernel", target.pid):
        pytest.skip("this user may not sample the kernel")
    attachment = Attachment(nfr, target.pid, tmp_path)
    target.ask("read", 0.3)
    samples = of_type(jdk17.events(attachment.interrupt().file), "jdk.ExecutionSample")
    frames = max((sample["stackTrace"]["frames"] for sample in samples), key=len)
    kinds = [frame["type"] for frame in frames]
    in_kernel = kinds.count("Kernel")
    assert in_kernel > 0 and set(kinds[:in_kernel]) == {"Kernel"}
    assert frames[-1]["method"]["name"] == "_start"


@each_source
@pytest.mark.parametrize("end", ["exit", "kill", "duration", "SIGTERM"])
def test_each_end_finishes_the_file(end, source, target, nfr, jdk17, tmp_path):
    require(nfr, source, target.pid)
    attachment = Attachment(
        nfr, target.pid, tmp_path, "--source", source, *["-d", "1s"] * (end == "duration")
    )
    target.ask("work", 0.1)
    {
        "exit": target.process.stdin.close,
        "kill": target.process.kill,
        "duration": lambda: None,
        "SIGTERM": attachment.process.terminate,
    }[end]()
    recorded = attachment.wait()
    assert recorded.count("work") >= 5
    if end in ("exit", "kill"):
        (shutdown,) = of_type(jdk17.events(recorded.file, "jdk.Shutdown"), "jdk.Shutdown")
        assert ("SIGKILL" if end == "kill" else "status 0") in shutdown["reason"]
        assert target.process.wait() == (-signal.SIGKILL if end == "kill" else 0)
    else:
        assert target.ask("work", 0) == "done"


def test_proc_gives_loads_and_says_that_it_has_no_samples(target, nfr, jdk17, tmp_path):
    attachment = Attachment(nfr, target.pid, tmp_path, "--source", "proc")
    target.ask("work", 0.3)
    recorded = attachment.interrupt()
    assert recorded.samples == 0
    assert "(100%) unsampled" in recorded.result.stderr
    loads = of_type(jdk17.events(recorded.file, "jdk.ThreadCPULoad"), "jdk.ThreadCPULoad")
    assert {load["eventThread"]["osThreadId"] for load in loads} == {target.pid}


def test_samples_that_the_kernel_drops_are_counted(target, nfr, tmp_path, about):
    require(nfr, "kernel", target.pid)
    attachment = Attachment(nfr, target.pid, tmp_path, "--source", "kernel", "-i", "1ms")
    attachment.process.send_signal(signal.SIGSTOP)
    target.ask("work", 0.5)
    attachment.process.send_signal(signal.SIGCONT)
    recorded = attachment.interrupt()
    lost = int(recorded.result.stderr.split(" lost")[0].split()[-1])
    assert lost > 100
    assert recorded.samples + lost == about(500, 75, 0.001)


@pytest.mark.parametrize("source", ["auto", "kernel", "suspend"])
def test_launch_of_a_static_program(source, unprivileged, build, about):
    require(unprivileged, source.replace("auto", "suspend"))
    command = [runnable(unprivileged, build, "static_parent"), runnable(unprivileged, build, "wander"), 0.3]
    options = ["--source", source, "-i", "2ms"]
    recorded = record(unprivileged, unprivileged.directory, *options, "--", *command, status=7)
    assert recorded.samples == about(200, 30, 0.002)
    assert recorded.stacks["_start", "__libc_start_main", "__libc_start_call_main", "main"] > 25
    assert recorded.count("left") > 50
    assert whole_share(recorded) >= 0.98
    assert "no samples" not in recorded.result.stderr


def test_a_thread_that_starts_short_threads_keeps_its_samples(target, nfr, tmp_path, about):
    require(nfr, "kernel", target.pid)
    os.sched_setaffinity(target.pid, [min(os.sched_getaffinity(0))])
    attachment = Attachment(nfr, target.pid, tmp_path, "--source", "kernel")
    target.ask("spawn", 0.5)
    assert attachment.interrupt().samples == about(50, 10, 0.01)


def test_a_stack_with_untouched_pages_becomes_whole(target, nfr, tmp_path):
    require(nfr, "kernel", target.pid)
    attachment = Attachment(nfr, target.pid, tmp_path, "--source", "kernel")
    target.ask("buffer", 0.8)
    assert whole_share(attachment.interrupt()) > 0.5


def test_suspend_charges_little_to_naps(target, nfr, tmp_path):
    require(nfr, "suspend", target.pid)
    attachment = Attachment(nfr, target.pid, tmp_path, "--source", "suspend", "-i", "2ms")
    target.ask("naps", 1)
    recorded = attachment.interrupt()
    user, system = map(int, Path(f"/proc/{target.pid}/stat").read_text().split()[13:15])
    assert recorded.count("between_naps") / recorded.samples > user / (user + system) - 0.12


@pytest.mark.quiet
def test_suspend_charges_little_to_frequent_short_calls(nfr, build, tmp_path):
    """A thread may reach its next call before the request to stop reaches the thread."""
    with running(nfr, program(build, "count_signals")) as caller:
        require(nfr, "suspend", caller.pid)
        attachment = Attachment(nfr, caller.pid, tmp_path, "--source", "suspend", "-i", "1ms")
        enough = cpu_seconds(caller.pid) + 1
        wait_until(lambda: cpu_seconds(caller.pid) > enough, "it has worked")
        recorded = attachment.interrupt()
        system = int(Path(f"/proc/{caller.pid}/stat").read_text().split()[14]) / os.sysconf("SC_CLK_TCK")
    # One capture may stand for 50 ms, and the counter moves in steps.
    assert recorded.leaves()["getppid"] / 1000 < 1.5 * system + 0.08
    assert recorded.count("compute") > 100


def test_suspend_finds_an_orphan(nfr, build, tmp_path):
    require(nfr, "suspend")
    script = f"({program(build, 'split')} 0.3 &) | cat"
    assert record(nfr, tmp_path, "--source", "suspend", "--", "sh", "-c", script).count("sixty") >= 10


def test_suspend_leaves_an_older_orphan_of_the_group_alone(nfr, build, tmp_path):
    require(nfr, "suspend")
    split, file = program(build, "split"), tmp_path / "test.jfr"
    launch = f"{build}/bin/nfr record --source suspend -o {file} -- sh -c '{split} 0.3; true'"
    # The pipe stays open until the orphan has ended.
    subprocess.run(["sh", "-c", f"({split} 0.6 &); {launch}"], stdout=subprocess.PIPE, check=True)
    samples = nfr("print", "--events", "ExecutionSample", file).stdout
    assert len(set(re.findall(r'sampledThread = "split" \(javaThreadId = (\d+)', samples))) == 1


def test_more_threads_than_descriptors(nfr, build, tmp_path):
    with running(nfr, program(build, "resident"), 200) as target:
        require(nfr, "suspend", target.pid)
        options = ["--source", "suspend", "--wall", "-d", "1s"]
        recorded = Attachment(nfr, target.pid, tmp_path, *options, prefix=("prlimit", "--nofile=64")).wait()
    wall = collapsed(nfr, recorded.file, "--wall")
    assert sum(count for stack, count in wall.items() if "idle" in stack) == pytest.approx(200 * 50, rel=0.3)
