"""The os and cpu that a build is for."""

import platform
import re
from dataclasses import dataclass

_CPU_ALIASES = {"amd64": "x86_64", "arm64": "aarch64", "i386": "x86", "i686": "x86", "armv7l": "arm"}
_OS_ALIASES = {"darwin": "macos"}


@dataclass(frozen=True)
class Target:
    os: str
    cpu: str
    # Empty for the system's usual C library.
    libc: str = ""

    @staticmethod
    def parse(text: str) -> "Target | None":
        match = re.fullmatch(r"([a-z0-9]+)-([a-z0-9_]+)(?:-([a-z]+))?", text)
        if match is None:
            return None
        return Target(
            _OS_ALIASES.get(match[1], match[1]), _CPU_ALIASES.get(match[2], match[2]), match[3] or ""
        )

    @staticmethod
    def this_machine() -> "Target":
        os, cpu = platform.system().lower(), platform.machine().lower()
        libc = "musl" if os == "linux" and platform.libc_ver()[0] != "glibc" else ""
        return Target(_OS_ALIASES.get(os, os), _CPU_ALIASES.get(cpu, cpu), libc)

    def __str__(self) -> str:
        return "-".join(filter(None, (self.os, self.cpu, self.libc)))
