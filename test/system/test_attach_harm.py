"""Attaching, detaching and the recorder's death leave the target as it was."""

import ctypes
import os
import random
import signal
import time
from pathlib import Path

import pytest

from attached import Attachment, cpu_seconds, each_source, require, running, status_of
from recorded import program, read_line
from runners import wait_until

CYCLES = int(os.environ.get("NFR_ATTACH_CYCLES", "50"))
OFTEN = ["-i", "200us"]


@pytest.fixture
def counter(nfr, build):
    with running(nfr, program(build, "count_signals")) as target:
        yield target


def counts(counter):
    """The signals that came, those that were not as sent, and the continuations."""
    os.kill(counter.pid, signal.SIGUSR1)
    return tuple(map(int, read_line(counter.process.stdout).split()))


class Sender:
    def __init__(self, pid):
        self._pid = pid
        self._libc = ctypes.CDLL(None)
        self.sent = 0

    def send_for(self, seconds):
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            self.sent += 1
            assert self._libc.sigqueue(self._pid, int(signal.SIGRTMIN), ctypes.c_void_p(self.sent)) == 0
            time.sleep(0.00005)


def inside(pid):
    status = status_of(pid)
    masks = [status[name] for name in ("SigIgn", "SigCgt", "Threads", "Seccomp")]
    return masks, Path(f"/proc/{pid}/maps").read_text(), os.listdir(f"/proc/{pid}/fd")


def test_signals_arrive_unchanged_under_suspend(counter, nfr, tmp_path):
    require(nfr, "suspend", counter.pid)
    attachment = Attachment(nfr, counter.pid, tmp_path, "--source", "suspend", *OFTEN)
    sender = Sender(counter.pid)
    enough = cpu_seconds(counter.pid) + 1
    while cpu_seconds(counter.pid) < enough:
        sender.send_for(0.1)
    assert attachment.interrupt().count("compute") > 100
    assert counts(counter) == (sender.sent, 0, 0)


def test_job_control_under_suspend(counter, nfr, tmp_path):
    require(nfr, "suspend", counter.pid)
    attachment = Attachment(nfr, counter.pid, tmp_path, "--source", "suspend", *OFTEN)
    rounds = 100
    for done in range(rounds):
        time.sleep(random.uniform(0, 0.002))
        os.kill(counter.pid, signal.SIGSTOP)
        assert os.WSTOPSIG(os.waitpid(counter.pid, os.WUNTRACED)[1]) == signal.SIGSTOP
        time.sleep(0.002)
        # A thread that the recorder lets go wakes up in the kernel, to stop again.
        wait_until(lambda: status_of(counter.pid)["State"][0] in "Tt", "it has stopped")
        os.kill(counter.pid, signal.SIGCONT)
        assert os.WIFCONTINUED(os.waitpid(counter.pid, os.WCONTINUED)[1])
        assert counts(counter) == (0, 0, done + 1)
    assert attachment.interrupt().count("compute") > 10


@each_source
def test_cycles_with_the_recorder_killed_in_every_fifth(source, counter, nfr, tmp_path):
    require(nfr, source, counter.pid)
    before = inside(counter.pid)
    sender = Sender(counter.pid)
    for cycle in range(CYCLES):
        options = ["--source", source, *OFTEN, *["--wall"] * (cycle % 2)]
        if cycle % 5 == 0:
            recorder = nfr.popen("record", "-p", counter.pid, "-o", tmp_path / "killed.jfr", *options)
            sender.send_for(random.uniform(0, 0.08))
            recorder.kill()
        else:
            recorder = Attachment(nfr, counter.pid, tmp_path, *options).process
            sender.send_for(random.uniform(0, 0.01))
            recorder.send_signal(signal.SIGINT)
        messages = recorder.communicate()[1]
        assert recorder.returncode == (0 if cycle % 5 else -signal.SIGKILL), messages
        assert status_of(counter.pid)["TracerPid"] == "0"
        assert status_of(counter.pid)["State"][0] not in "Tt"
        assert counts(counter) == (sender.sent, 0, 0)
    assert inside(counter.pid) == before


@pytest.mark.parametrize("source", ["kernel", "suspend", "proc"])
def test_waiting_threads_are_never_woken(source, nfr, build, tmp_path):
    with running(nfr, program(build, "resident"), 20) as target:
        require(nfr, source, target.pid)
        tasks = list(Path(f"/proc/{target.pid}/task").iterdir())
        wait_until(
            lambda: all("S" in status_of(target.pid, task.name)["State"] for task in tasks), "all sleep"
        )
        time.sleep(0.05)
        before = [(task / "schedstat").read_text() for task in tasks]
        Attachment(nfr, target.pid, tmp_path, "--source", source, "--wall", "-d", "300ms").wait()
        assert nfr("doctor", target.pid).stdout
        assert [(task / "schedstat").read_text() for task in tasks] == before
