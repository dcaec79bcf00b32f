"""`--wall` shows where each thread's time goes, and never mixes with the CPU samples."""

import os
import shutil
import signal
import subprocess
import time
from collections import Counter

import pytest

from attached import Attachment, require, runnable, running
from recorded import SOURCES, functions, of_type, program, record, seconds
from recordings import collapsed

PERIOD = 0.02


def total(stacks, function):
    return sum(count for stack, count in stacks.items() if function in stack)


def record_duty(nfr, build, source, duration):
    """A program that sleeps 70% of the time. Returns the recording, and that share by its own clock."""
    resident = runnable(nfr, build, "resident")
    if source == "agent":
        recorded = record(nfr, nfr.directory, "--wall", "--", resident, input=f"duty {duration}\n")
        return recorded, float(recorded.result.stdout.split()[1])
    with running(nfr, resident) as target:
        require(nfr, source, target.pid)
        attachment = Attachment(nfr, target.pid, nfr.directory, "--source", source, "--wall", "-i", "1ms")
        slept_share = float(target.ask("duty", duration))
        return attachment.interrupt(), slept_share


@pytest.mark.parametrize("source", ["agent", "kernel", "suspend"])
def test_sleeping_and_computing_add_up_and_stay_apart(source, unprivileged, build):
    recorded, _ = record_duty(unprivileged, build, source, 3)
    wall = collapsed(unprivileged, recorded.file, "--wall")
    assert total(wall, "duty") * PERIOD == pytest.approx(3, rel=0.1)
    assert total(wall, "sleeping") > 0 and total(wall, "computing") > 0
    assert all(stack[0] == "_start" for stack in wall if "duty" in stack)
    assert total(recorded.stacks, "sleeping") < 0.1 * recorded.samples


@pytest.mark.quiet
@pytest.mark.parametrize("source", ["agent", "kernel", "suspend"])
def test_seventy_thirty(source, unprivileged, build, record_property):
    recorded, slept_share = record_duty(unprivileged, build, source, 3)
    wall = collapsed(unprivileged, recorded.file, "--wall")
    share = total(wall, "sleeping") / total(wall, "duty")
    record_property("figures", f"{share:.1%} asleep for {slept_share:.1%}")
    assert share == pytest.approx(slept_share, abs=0.03)


def test_the_recorders_own_stops_are_not_the_programs_waits(nfr, build, jdk17, tmp_path):
    with running(nfr, program(build, "resident")) as target:
        require(nfr, "suspend", target.pid)
        attachment = Attachment(nfr, target.pid, tmp_path, "--source", "suspend", "--wall", "-i", "200us")
        target.ask("work", 1)
        recorded = attachment.interrupt()
    events = of_type(jdk17.events(recorded.file, "nfr.WallClockSample"), "nfr.WallClockSample")
    assert {event["state"] for event in events if "work" in functions(event)} - {"runnable"} == {"running"}


def test_each_wait_has_its_state_call_and_stack(nfr, build, jdk, tmp_path):
    with running(nfr, program(build, "resident"), 30) as target:
        require(nfr, "suspend", target.pid)
        attachment = Attachment(nfr, target.pid, tmp_path, "--wall", "--maxchunksize", "16k", "-i", "1ms")
        start = time.monotonic()
        target.ask("work", 0.3)
        time.sleep(1)
        os.kill(target.pid, signal.SIGSTOP)
        time.sleep(0.4)
        recorded = attachment.interrupt()
        elapsed = time.monotonic() - start
    events = of_type(jdk.events(recorded.file, "nfr.WallClockSample"), "nfr.WallClockSample")
    by_thread = Counter()
    for event in events:
        by_thread[event["eventThread"]["osThreadId"]] += seconds(event["duration"])
    assert list(by_thread.values()) == pytest.approx([elapsed] * 31, rel=0.15)

    def seen(function):
        placed = [event for event in events if functions(event)[-1] != "[waiting for CPU]"]
        return {(event["state"], event["systemCall"]) for event in placed if function in functions(event)}

    assert seen("idle") == {("sleeping", "pause"), ("stopped", "pause")}
    assert seen("work") == {("running", None)}
    assert ("sleeping", "read") in seen("main")
    assert not any(event["stackTrace"]["truncated"] for event in events)
    assert any(event["waitChannel"] for event in events)
    assert total(recorded.stacks, "idle") <= 3
    assert "wall-clock time" in nfr("view", "hot-methods", "--wall", recorded.file).stdout


def test_waits_in_a_program_with_frame_pointers(nfr, tmp_path):
    """The system does not tell a waiting thread's frame pointer."""
    built = tmp_path / "resident"
    subprocess.run(
        [shutil.which("cc"), "-O0", "-D_GNU_SOURCE", SOURCES / "resident.c", "-o", built], check=True
    )
    recorded = record(nfr, tmp_path, "--wall", "--", built, input="duty 0.5\n")
    asleep = [stack for stack in collapsed(nfr, recorded.file, "--wall") if "usleep" in stack]
    assert asleep
    for stack in asleep:
        assert stack[0] == "_start"
        assert stack[stack.index("main") : stack.index("usleep")] == ("main", "obey", "duty", "sleeping")


def test_a_recording_without_it_says_so(nfr, build, tmp_path):
    recorded = record(nfr, tmp_path, "--", program(build, "split"), 0.1)
    result = nfr("export", "--wall", recorded.file)
    assert (result.returncode, result.stdout) == (0, "")
    assert "nfr record --wall" in result.stderr


@pytest.mark.parametrize(
    ("source", "function"), [("agent", "nap"), ("agent", "work"), ("kernel", "nap"), ("suspend", "work")]
)
def test_time_in_the_run_queue_goes_below_the_call_or_the_preempted_code(
    source, function, unprivileged, build
):
    require(unprivileged, source)
    command = [runnable(unprivileged, build, "queued"), function, 1.5]
    recorded = record(unprivileged, unprivileged.directory, "--wall", "--source", source, "--", *command)
    cpu, queued = recorded.usage
    wall = collapsed(unprivileged, recorded.file, "--wall", "--thread", "queued")
    waiting = {stack: count for stack, count in wall.items() if stack[-1] == "[waiting for CPU]"}
    assert total(waiting, function) * PERIOD == pytest.approx(queued, rel=0.25)
    if function == "work":
        assert (total(wall, "work") - total(waiting, "work")) * PERIOD < cpu + 0.2
    assert not any("[waiting for CPU]" in stack for stack in recorded.stacks)
