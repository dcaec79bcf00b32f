"""What every benchmark works with: the build, a scratch directory and the programs to record."""

import importlib
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

from results import UnavailableError

Command = Sequence[str | Path]
_ROOT = Path(__file__).resolve().parents[2]


def shared_module(name: str) -> ModuleType:
    """A module of the system tests or of configure, which are not installed packages."""
    sys.path += [path for path in (str(_ROOT), str(_ROOT / "test/system")) if path not in sys.path]
    return importlib.import_module(name)


def checked(result: subprocess.CompletedProcess[str]) -> subprocess.CompletedProcess[str]:
    if result.returncode != 0:
        command = " ".join(map(str, result.args))[:300]
        raise RuntimeError(f"{command} ended with status {result.returncode}:\n{result.stderr[-2000:]}")
    return result


def run(command: Command) -> subprocess.CompletedProcess[str]:
    """Runs a command that must succeed."""
    return checked(
        subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    )


@dataclass(frozen=True)
class Bench:
    build: Path
    scratch: Path
    quick: bool
    programs: tuple[str, ...]
    # The library, if a build was named.
    async_profiler: Path | None = None

    @property
    def nfr(self) -> Path:
        return self.build / "bin/nfr"

    @property
    def rounds(self) -> range:
        """Of runs that are repeated for their spread."""
        return range(1 if self.quick else 3)

    def helper(self, name: str) -> Path:
        return self.build / "test/bench" / name

    def run_program(self, name: str, prefix: Command, seconds: float) -> subprocess.CompletedProcess[str]:
        """Runs a real program behind `prefix`, for roughly `seconds` of CPU."""
        workloads = shared_module("workloads")
        if missing := workloads.WORKLOADS[name].missing():
            raise UnavailableError(f"{', '.join(missing)} is not installed")
        return checked(workloads.run(name, list(map(str, prefix)), self.scratch / name, seconds))
