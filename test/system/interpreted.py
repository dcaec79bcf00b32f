"""Python and Ruby, playing the scenes of test/programs/interpreted."""

import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

from hooked import events
from recorded import SOURCES, Recorded, program, record
from runners import UnprivilegedNfr

# `make test-interpreters` names other versions.
PROGRAMS = os.environ.get("NFR_INTERPRETERS", "/usr/bin/python3 /usr/bin/ruby").split()


@dataclass(frozen=True)
class Frame:
    name: str
    # The source file of an interpreted function, or else the module.
    owner: str
    line: int
    is_interpreted: bool

    @property
    def function(self) -> str:
        """Without its class, which not every version knows."""
        return self.name.replace("#", ".").rpartition(".")[2]


def frames(event: dict) -> list[Frame]:
    """Outermost first."""
    return [
        Frame(
            each["method"]["name"],
            each["method"]["type"]["name"],
            each["lineNumber"],
            each["type"] == "Interpreted",
        )
        for each in reversed(event["stackTrace"]["frames"] if event["stackTrace"] else [])
    ]


def own_functions(stack: list[Frame]) -> list[str]:
    """Those of the scenes and of their extension."""
    return [each.function for each in stack if "scenes." in each.owner or each.owner == "extension.so"]


class Stage:
    """An interpreter with its script, as an unprivileged user."""

    def __init__(self, nfr: UnprivilegedNfr, build: Path, interpreter: str) -> None:
        if shutil.which(interpreter) is None:
            pytest.skip(f"no {interpreter}: run ./configure --install-packages=test")
        self.nfr = nfr
        self.is_ruby = "ruby" in Path(interpreter).name
        nfr.copy(program(build, "extension.so"))
        self.script = nfr.copy(SOURCES / "interpreted" / ("scenes.rb" if self.is_ruby else "scenes.py"))
        self.command = [interpreter, self.script]

    def record(self, order: str, *options: object, status: int = 0) -> Recorded:
        arguments = ["-i", "1ms", *options, "--", *self.command]
        return record(self.nfr, self.nfr.directory, *arguments, input=order + "\n", status=status)

    def stacks(self, recorded: Recorded, event: str = "jdk.ExecutionSample") -> list[list[Frame]]:
        return [frames(each) for each in events(self.nfr, recorded.file, event, 2048)]

    def lines_marked(self, mark: str) -> set[int]:
        lines = self.script.read_text().splitlines()
        return {number for number, line in enumerate(lines, 1) if line.endswith(f"# {mark}")}

    def failed_share(self, recorded: Recorded) -> float:
        counts = events(self.nfr, recorded.file, "nfr.InterpreterStacks")
        return sum(each["nativeOnly"] for each in counts) / sum(each["stacks"] for each in counts)


def seconds_spent(output: str) -> dict[str, float]:
    return json.loads(output.splitlines()[-1])
