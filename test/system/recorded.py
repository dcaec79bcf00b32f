"""Making a recording, and what the tests of `nfr record` ask of one."""

import os
import re
import select
import subprocess
from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import IO, Any

from recordings import collapsed
from runners import TIMEOUT_SECONDS, Nfr

SOURCES = Path(__file__).resolve().parent.parent / "programs"
Event = dict[str, Any]
Stacks = dict[tuple[str, ...], int]


@dataclass(frozen=True)
class Recorded:
    file: Path
    result: subprocess.CompletedProcess
    stacks: Stacks

    @property
    def samples(self) -> int:
        return sum(self.stacks.values())

    @property
    def usage(self) -> tuple[float, float]:
        """The user and system seconds that the program printed first."""
        user, system = self.result.stdout.split()[:2]
        return float(user), float(system)

    def through(self, function: str) -> Stacks:
        """The stacks that hold this function. There must be some."""
        found = {stack: count for stack, count in self.stacks.items() if function in stack}
        assert found, f"{function} is in none of {list(self.stacks)[:5]}"
        return found

    def count(self, function: str) -> int:
        return sum(self.through(function).values())

    def leaves(self) -> Counter[str]:
        counts: Counter[str] = Counter()
        for stack, count in self.stacks.items():
            counts[stack[-1]] += count
        return counts


def program(build: Path, name: str) -> Path:
    return build / "test" / "programs" / name


def record(nfr: Nfr, directory: Path, *arguments: object, status: int = 0, **options: Any) -> Recorded:
    file = directory / "test.jfr"
    result = nfr("record", "-o", file, *arguments, **options)
    assert result.returncode == status, result.stderr
    return Recorded(file, result, collapsed(nfr, file))


def of_type(events: list[Event], name: str) -> list[Event]:
    return [event["values"] for event in events if event["type"] == name]


def functions(sample: Event) -> tuple[str, ...]:
    """From the root to the leaf, as in collapsed stacks."""
    methods = [frame["method"] for frame in reversed(sample["stackTrace"]["frames"])]
    return tuple(each["type"]["name"] * each["name"].startswith("+0x") + each["name"] for each in methods)


def instant(text: str) -> float:
    return datetime.fromisoformat(text).timestamp()


def seconds(duration: str) -> float:
    """Of a duration as the JDK prints it, such as PT1M2.5S."""
    units = {"H": 3600, "M": 60, "S": 1}
    return sum(float(number) * units[unit] for number, unit in re.findall(r"([-\d.]+)([HMS])", duration))


def read_line(stream: IO[Any]) -> str:
    """Reads no further than the line's end, and fails rather than hangs. Empty at the end of the stream."""
    line = b""
    while not line.endswith(b"\n"):
        assert select.select([stream], [], [], TIMEOUT_SECONDS)[0], f"nothing came after {line!r}"
        if not (byte := os.read(stream.fileno(), 1)):
            break
        line += byte
    return line.decode()


def ask_for_work(deep: subprocess.Popen, cpu_seconds: float) -> None:
    """Has the program `deep` work, and waits until it has."""
    os.write(deep.stdin.fileno(), f"{cpu_seconds}\n".encode())
    assert read_line(deep.stdout) == "done\n"
