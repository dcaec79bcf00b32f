"""Running the program `emit`, and reading its events."""

import contextlib
import json
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

from always_on import environment
from recorded import read_line
from runners import Nfr


def own_events(nfr: Nfr, file: Path, types: str) -> list[dict]:
    """The values of each, as nfr reads them."""
    result = nfr("print", "--json", "--stack-depth", "100", "--events", types, file)
    assert result.returncode == 0, result.stderr
    return [event["values"] for event in json.loads(result.stdout)["recording"]["events"]]


def counts(nfr: Nfr, file: Path) -> dict[str, int]:
    rows = (line.split() for line in nfr("summary", file).stdout.splitlines())
    return {row[0]: int(row[1]) for row in rows if len(row) == 3 and row[1].isdigit()}


class Obedient:
    """A running `emit obey`."""

    def __init__(self, nfr: Nfr, process: subprocess.Popen) -> None:
        self.nfr, self.process, self.pid = nfr, process, process.pid

    def ask(self, line: str) -> tuple[bool, bool]:
        """Whether app.Step and app.rare.Step are on afterwards."""
        os.write(self.process.stdin.fileno(), f"{line}\n".encode())
        usual, rare = read_line(self.process.stdout).split()
        return usual == "1", rare == "1"

    def cmd(self, *words: object) -> None:
        result = self.nfr("cmd", self.pid, *words)
        assert result.returncode == 0, result.stderr


@contextlib.contextmanager
def obedient(nfr: Nfr, emit: Path, directory: Path, *flags: str, prefix: tuple = ()) -> Iterator[Obedient]:
    options = {"stdin": subprocess.PIPE, "cwd": directory, "env": environment(directory)}
    with nfr.started(*prefix, emit, *flags, "obey", **options) as process:
        program = Obedient(nfr, process)
        program.ask("")
        yield program
        process.communicate(timeout=60)
