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


def check_duty(nfr, recorded, slept_share):
    wall = collapsed(nfr, recorded.file, "--wall")
    assert total(wall, "sleeping") / total(wall, "duty") == pytest.approx(slept_share, abs=0.03)
    assert total(wall, "duty") * PERIOD == pytest.approx(3, rel=0.1)
    assert all(stack[0] == "_start" for stack in wall if "duty" in stack)
    assert total(recorded.stacks, "sleeping") < 0.1 * recorded.samples


# A recorder that waits for a processor looks late, and so not evenly.
@pytest.mark.alone
@pytest.mark.parametrize("source", ["kernel", "suspend"])
def test_seventy_thirty_attached(source, unprivileged, build):
    with running(unprivileged, runnable(unprivileged, build, "resident")) as target:
        require(unprivileged, source, target.pid)
        options = ["--source", source, "--wall", "-i", "1ms"]
        attachment = Attachment(unprivileged, target.pid, unprivileged.directory, *options)
        share = float(target.ask("duty", 3))
        check_duty(unprivileged, attachment.interrupt(), share)


@pytest.mark.alone
def test_seventy_thirty_launched(nfr, build, tmp_path):
    recorded = record(nfr, tmp_path, "--wall", "--", program(build, "resident"), input="duty 3\n")
    check_duty(nfr, recorded, float(recorded.result.stdout.split()[1]))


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
        return {(event["state"], event["systemCall"]) for event in events if function in functions(event)}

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
