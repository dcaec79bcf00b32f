"""Processes to attach to, and attaching to them."""

import contextlib
import os
import re
import signal
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from recorded import Recorded, program, read_line
from recordings import collapsed
from runners import TIMEOUT_SECONDS, Nfr, UnprivilegedNfr

each_source = pytest.mark.parametrize("source", ["kernel", "suspend"])
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="it needs a second user, or namespaces")


def verdicts(nfr: Nfr, *pid: int) -> dict[str, tuple[str, str]]:
    """What `nfr doctor` says of each source: whether it works, and the first line of its reason."""
    rows = re.findall(r"^(agent|kernel|suspend|proc) +(\w+) +(.*)", nfr("doctor", *pid).stdout, re.MULTILINE)
    return {source: (works, reason) for source, works, reason in rows}


def require(nfr: Nfr, source: str, *pid: int) -> bool:
    """Skips the test where the machine denies the source. True if it sees the stacks of system time."""
    works, reason = verdicts(nfr, *pid)[source]
    if works == "no" and re.search("paranoid|yama|seccomp|perf_event_open|perf events|CAP_", reason):
        pytest.skip(f"this machine denies the {source} source: {reason}")
    return works == "yes"


def runnable(nfr: Nfr, build: Path, name: str) -> Path:
    return nfr.copy(program(build, name)) if isinstance(nfr, UnprivilegedNfr) else program(build, name)


def status_of(pid: int, thread: int | None = None) -> dict[str, str]:
    text = Path(f"/proc/{pid}/task/{thread or pid}/status").read_text()
    return dict(re.findall(r"^(\w+):\s*(.*)", text, re.MULTILINE))


def cpu_seconds(*pids: int) -> float:
    """By each process's CPU clock, which unlike /proc does not move in steps of 10 ms."""
    return sum(time.clock_gettime(~pid << 3 | 2) for pid in pids)


def children_of(parent: int) -> list[int]:
    children = []
    for entry in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            if int(entry.read_text().rpartition(")")[2].split()[1]) == parent:
                children.append(int(entry.parent.name))
    return children


class Target:
    """A running program that has printed its pid."""

    def __init__(self, process: subprocess.Popen) -> None:
        self.process = process
        self.pid = process.pid
        assert read_line(process.stdout).strip().isdigit(), process.communicate()[1]

    def ask(self, *order: object) -> str:
        os.write(self.process.stdin.fileno(), (" ".join(map(str, order)) + "\n").encode())
        answer = read_line(self.process.stdout).strip()
        assert answer, f"it has ended with {self.process.wait()}"
        return answer


@contextlib.contextmanager
def running(nfr: Nfr, *command: object, **options: Any) -> Iterator[Target]:
    """As the user of `nfr`."""
    with nfr.started(*command, stdin=subprocess.PIPE, **options) as process:
        yield Target(process)


class Attachment:
    """A run of `nfr record -p`, from the moment that it says it is recording."""

    def __init__(self, nfr: Nfr, pid: int, directory: Path, *arguments: object, prefix: tuple = ()) -> None:
        self.nfr = nfr
        self.file = directory / "attached.jfr"
        self.process = nfr.popen("record", "-p", pid, "-o", self.file, *arguments, prefix=prefix)
        self.greeting = read_line(self.process.stderr)
        if "is not available" in self.greeting or "to copy its frames" in self.greeting:
            self.greeting += read_line(self.process.stderr)
        assert "recording process" in self.greeting, self.greeting + self.process.communicate()[1]

    def wait(self) -> Recorded:
        output, messages = self.process.communicate(timeout=TIMEOUT_SECONDS)
        assert (self.process.returncode, output) == (0, ""), messages
        result = subprocess.CompletedProcess(self.process.args, 0, output, messages)
        return Recorded(self.file, result, collapsed(self.nfr, self.file))

    def interrupt(self) -> Recorded:
        self.process.send_signal(signal.SIGINT)
        return self.wait()


def whole_share(recorded: Recorded) -> float:
    """Of the samples that have a stack, those that begin where a thread does."""
    stacks = {stack: count for stack, count in recorded.stacks.items() if stack[-1] != "[system time]"}
    cut = sum(count for stack, count in stacks.items() if stack[0] in ("[truncated]", "[unknown]"))
    return 1 - cut / sum(stacks.values())
