"""The os and cpu that a build is for."""

import platform
import re
from dataclasses import dataclass
from pathlib import Path

_CPU_ALIASES = {"amd64": "x86_64", "arm64": "aarch64", "i386": "x86", "i686": "x86"}


@dataclass(frozen=True)
class Target:
    os: str
    cpu: str

    @staticmethod
    def parse(text: str) -> "Target | None":
        match = re.fullmatch(r"([a-z0-9]+)-([a-z0-9_]+)", text)
        return Target(match[1], _CPU_ALIASES.get(match[2], match[2])) if match else None

    @staticmethod
    def this_machine() -> "Target":
        cpu = platform.machine().lower()
        return Target(platform.system().lower(), _CPU_ALIASES.get(cpu, cpu))

    @property
    def port_directory(self) -> Path:
        return Path("src/os_cpu") / f"{self.os}_{self.cpu}"

    def port(self, root: Path) -> "Target":
        """The port whose code is built: this target's own, or the stubs."""
        return self if (root / self.port_directory).is_dir() else STUB

    def __str__(self) -> str:
        return f"{self.os}-{self.cpu}"


STUB = Target("stub", "stub")
