"""A service under the always-on recorder, started in each of the ways, and what the tests ask of it."""

import contextlib
import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from recorded import program, read_line
from recordings import collapsed
from runners import TIMEOUT_SECONDS, Nfr, UnprivilegedNfr

START = "-XX:StartFlightRecording"
OPTIONS = "-XX:FlightRecorderOptions"
WAYS = ["flag", "preloaded", "linked", "nfr_init"]
# So that a short piece of work cannot go unseen.
OFTEN = "method-profiling=max"


def sockets(pid: int) -> list[Path]:
    """That of `nfr cmd`, and that of jcmd."""
    return [Path(f"/tmp/.nfr_pid{pid}"), Path(f"/tmp/.java_pid{pid}")]


def library(nfr: Nfr) -> Path:
    return nfr.path.parents[1] / "lib" / "libnfr.so"


def environment(directory: Path, **variables: object) -> dict[str, str]:
    """One that keeps the repository in this directory."""
    return os.environ | {name: str(value) for name, value in {"TMPDIR": directory, **variables}.items()}


def work_in(nfr: Nfr, file: Path) -> set[str]:
    """Which of the service's two kinds of work the file has samples of."""
    seen = {function for stack in collapsed(nfr, file) for function in stack}
    return {kind for kind in ("early", "late") if f"{kind}_work" in seen}


class Service:
    """A running `linked` or `unlinked`. It ends when its input does."""

    def __init__(self, nfr: Nfr, process: subprocess.Popen) -> None:
        self.nfr = nfr
        self.process = process
        greeting = read_line(process.stdout).split()
        assert greeting, process.communicate(timeout=TIMEOUT_SECONDS)[1]
        self.pid = int(greeting[0])
        self.arguments = greeting[1:]

    def ask(self, order: str) -> str:
        os.write(self.process.stdin.fileno(), f"{order}\n".encode())
        return read_line(self.process.stdout).strip()

    def work(self, kind: str) -> None:
        assert self.ask(kind) == "done"

    def cmd(self, *words: object, status: int = 0) -> str:
        """The reply to `nfr cmd`, or its complaint."""
        result = self.nfr("cmd", self.pid, *words)
        assert result.returncode == status, result.stdout + result.stderr
        return result.stderr if status else result.stdout

    def setting(self, recording: str, event: str = "jdk.ExecutionSample") -> str:
        text = self.cmd("JFR.check", f"name={recording}", "verbose=true")
        return re.search(rf"\({re.escape(event)}\)\n +\[(.*)\]", text)[1]

    def end(self) -> tuple[str, str]:
        """The rest of the output and all messages."""
        output, messages = self.process.communicate(timeout=TIMEOUT_SECONDS)
        assert self.process.returncode == 0, messages
        return output, messages


class Launcher:
    """Starts services in one directory, as the user of `nfr`."""

    def __init__(self, nfr: Nfr, build: Path, directory: Path) -> None:
        self.nfr = nfr
        self.directory = directory
        self.linked, self.unlinked = (program(build, name) for name in ("linked", "unlinked"))
        if isinstance(nfr, UnprivilegedNfr):
            self.linked, self.unlinked = nfr.copy(self.linked), nfr.copy(self.unlinked)

    def command(self, way: str, *flags: str) -> tuple[list[object], dict[str, object]]:
        options = {"NFR_OPTIONS": " ".join(flags)}
        return {
            "flag": ([self.nfr.path, *flags, self.unlinked], {}),
            "preloaded": ([self.unlinked], options | {"LD_PRELOAD": library(self.nfr)}),
            "linked": ([self.linked], options),
            "nfr_init": ([self.linked, *flags], {}),
        }[way]

    def run(self, way: str, *flags: str) -> subprocess.CompletedProcess:
        """Runs a service that has no input."""
        command, variables = self.command(way, *flags)
        return self.nfr.run(*command, cwd=self.directory, env=environment(self.directory, **variables))

    def start(self, *flags: str, way: str = "flag") -> contextlib.AbstractContextManager[Service]:
        return self.start_command(*self.command(way, *flags))

    @contextlib.contextmanager
    def start_command(self, command: list[object], variables: dict[str, object]) -> Iterator[Service]:
        options = {
            "stdin": subprocess.PIPE,
            "cwd": self.directory,
            "env": environment(self.directory, **variables),
        }
        process, _ = self.nfr._start(tuple(command), options)
        try:
            yield Service(self.nfr, process)
        finally:
            try:
                if not process.stdout.closed:
                    process.communicate(timeout=TIMEOUT_SECONDS)
            finally:
                process.kill()
                process.wait()
