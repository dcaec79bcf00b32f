"""One build of nfr, and the way to run it and its programs here."""

import contextlib
import json
import os
import re
import shlex
import signal
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

TIMEOUT_SECONDS = 120


class FailedError(Exception):
    """The port has given a wrong answer."""


class LackingError(Exception):
    """The port says that it does not implement this."""


class NotRunError(Exception):
    """This machine cannot try it. The message says why."""


def expect(condition: object, complaint: str) -> None:
    if not condition:
        raise FailedError(complaint)


@dataclass(frozen=True)
class Sample:
    # From the root to the leaf.
    functions: tuple[str, ...]
    truncated: bool


@dataclass(frozen=True)
class Port:
    build: Path
    runner: list[str]
    scratch: Path
    # Without one, the port's own nfr reads the recordings.
    jdk: Path | None
    # This machine's own nfr, if it has been built.
    native_nfr: Path | None

    def _file(self, name: str) -> Path:
        path = self.build / name
        return path if path.exists() else path.with_suffix(".exe")

    def nfr(self, *arguments: object) -> list[str]:
        return [*self.runner, str(self._file("bin/nfr")), *map(str, arguments)]

    def program(self, name: str) -> list[str]:
        return [*self.runner, str(self._file(f"test/port/{name}"))]

    def launchable(self, name: str) -> str:
        """For the port's nfr to run. qemu-user cannot start another guest, but it can start a script."""
        if not self.runner or not self.runner[0].startswith("qemu"):
            return str(self._file(f"test/port/{name}"))
        script = self.scratch / name
        script.write_text(f'#!/bin/sh\nexec {shlex.join(self.program(name))} "$@"\n')
        script.chmod(0o755)
        return str(script)

    @contextlib.contextmanager
    def started(self, command: list[str], **streams: object) -> Iterator["subprocess.Popen[str]"]:
        pipes: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | streams
        environment = os.environ | {"TMPDIR": str(self.scratch)}
        with subprocess.Popen(
            command,
            cwd=self.scratch,
            env=environment,
            text=True,
            errors="replace",
            start_new_session=True,
            **pipes,
        ) as process:
            try:
                yield process
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)

    def run(self, command: list[str], check: bool = True) -> tuple[str, str]:
        """Its output and its messages."""
        with self.started(command) as process:
            output, messages = process.communicate(timeout=TIMEOUT_SECONDS)
        expect(not check or process.returncode == 0, f"status {process.returncode}: {last_words(messages)}")
        return output, messages

    def run_detaching(self, command: list[str]) -> tuple[int, str]:
        """Its status and all that it prints. Under wine what it leaves running would hold on to a pipe."""
        printed = self.scratch / "printed.txt"
        with printed.open("w") as file, self.started(command, stdout=file, stderr=file) as process:
            return process.wait(TIMEOUT_SECONDS), printed.read_text(errors="replace")

    def events(self, file: str, *types: str) -> list[dict[str, Any]]:
        reader = [str(self.jdk / "bin" / "jfr"), "-J-XX:TieredStopAtLevel=1"] if self.jdk else self.nfr()
        output, _ = self.run(
            [*reader, "print", "--json", "--stack-depth", "200", "--events", ",".join(types), file]
        )
        return [event["values"] for event in json.loads(output)["recording"]["events"]]

    def samples(self, file: str, event_type: str = "jdk.ExecutionSample") -> list[Sample]:
        stacks = [event["stackTrace"] for event in self.events(file, event_type)]
        return [
            Sample(tuple(frame["method"]["name"] for frame in reversed(stack["frames"])), stack["truncated"])
            for stack in stacks
        ]


def last_words(messages: str) -> str:
    lines = [line for line in messages.splitlines() if not re.match("ERROR: ld.so: ", line)]
    return " ".join(" ".join(lines).split())[-400:]
