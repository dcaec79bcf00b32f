"""A cgroup that holds only processes of a test's own."""

import contextlib
import itertools
import os
import re
from collections.abc import Iterator
from pathlib import Path

from runners import wait_until

_NUMBERS = itertools.count()


class NoCgroupError(Exception):
    pass


class Cgroup:
    def __init__(self, directory: Path, name: str) -> None:
        self.directory = directory
        # As /proc/PID/cgroup has it.
        self.name = name
        directory.mkdir(parents=True)

    def child(self, path: str) -> "Cgroup":
        return Cgroup(self.directory / path, f"{self.name}/{path}")

    def command(self, *command: object) -> list[str]:
        """One that enters the group, and then becomes `command`."""
        enter = 'echo 0 >"$0/cgroup.procs" && exec "$@"'
        return ["sh", "-c", enter, str(self.directory), *map(str, command)]

    def cpu_seconds(self) -> float:
        return int(re.findall(r"usage_usec (\d+)", (self.directory / "cpu.stat").read_text())[0]) / 1e6

    def remove(self) -> None:
        if not self.directory.exists():
            return
        (self.directory / "cgroup.kill").write_text("1")
        wait_until(lambda: "populated 0" in (self.directory / "cgroup.events").read_text(), "an empty cgroup")
        for directory, _, _ in os.walk(self.directory, topdown=False):
            os.rmdir(directory)


@contextlib.contextmanager
def own_cgroup() -> Iterator[Cgroup]:
    """Made below the one that the tests run in."""
    mounts = re.findall(r"^\S+ (\S+) cgroup2 ", Path("/proc/mounts").read_text(), re.MULTILINE)
    if os.geteuid() != 0 or not mounts:
        raise NoCgroupError("sampling a cgroup takes root, and version 2 of cgroups")
    parent = re.findall(r"^0::(.*)", Path("/proc/self/cgroup").read_text(), re.MULTILINE)[0].rstrip("/")
    name = f"{parent}/nfr-test-{os.getpid()}-{next(_NUMBERS)}"
    try:
        group = Cgroup(Path(mounts[0] + name), name)
    except OSError as error:
        raise NoCgroupError(f"cannot make a cgroup: {error}") from error
    try:
        yield group
    finally:
        group.remove()
