"""Runs real test suites alone, under each source and with the hooks. The status is 1 if a result differs."""

import argparse
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from suites import SUITES, Command, Results, UnavailableError

_SOURCES = {
    "agent": ["--source", "agent"],
    "hooks": ["--source", "agent", "--alloc=32k", "--locks=100us", "--io=100us", "--sockets"],
    "kernel": ["--source", "kernel"],
}
_TIMEOUT_SECONDS = 1800
_NFR_MESSAGE = re.compile(r"^nfr: .*\n(?:     .*\n)*", re.MULTILINE)


class Launcher:
    """Keeps nfr's messages apart from the program's, and counts the samples that they tell of."""

    def __init__(self, prefix: Command) -> None:
        self._prefix = prefix
        self.samples = 0
        self.lost = 0

    def __call__(self, command: Command, directory: Path) -> subprocess.CompletedProcess[str]:
        result = subprocess.run(
            [*self._prefix, *command],
            cwd=directory,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_TIMEOUT_SECONDS,
            start_new_session=True,
        )
        if self._prefix:
            summary = re.search(r"nfr: wrote .*: ([\d,]+) samples? .*?([\d,]+) lost", result.stderr)
            if summary is None:
                raise RuntimeError(f"nfr wrote no recording of {command[0]}:\n{result.stderr[-2000:]}")
            self.samples += int(summary[1].replace(",", ""))
            self.lost += int(summary[2].replace(",", ""))
            result.stderr = _NFR_MESSAGE.sub("", result.stderr)
        return result


def _differences(alone: Results, recorded: Results) -> list[str]:
    return [
        f"  {name}: {alone.get(name)!r} alone, {recorded.get(name)!r} recorded"
        for name in alone | recorded
        if alone.get(name) != recorded.get(name)
    ]


def _compare(name: str, nfr: Path, sources: list[str], directory: Path) -> bool:
    alone = SUITES[name](Launcher([]), directory)
    is_same = True
    for source in sources:
        start = time.monotonic()
        launcher = Launcher(
            [nfr, "record", "-i", "1ms", *_SOURCES[source], "-o", directory / "run.jfr", "--"]
        )
        differences = _differences(alone, SUITES[name](launcher, directory))
        print(
            f"{name}, {source}: {len(differences)} of {len(alone):,} results differ; {launcher.samples:,}"
            f" samples, {launcher.lost:,} lost, in {time.monotonic() - start:.0f} s",
            *differences,
            sep="\n",
            flush=True,
        )
        is_same = is_same and not differences
    return is_same


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, metavar="DIR", help="the build directory")
    parser.add_argument("--only", action="append", choices=SUITES, help="run this suite; repeatable")
    parser.add_argument("--source", action="append", choices=_SOURCES, help="use this source; repeatable")
    options = parser.parse_args()
    failures = 0
    for name in options.only or SUITES:
        with tempfile.TemporaryDirectory(prefix="nfr-stress-") as scratch:
            try:
                nfr = options.build.resolve() / "bin/nfr"
                failures += not _compare(name, nfr, options.source or list(_SOURCES), Path(scratch))
            except UnavailableError as obstacle:
                print(f"{name}: skipped, since {obstacle}. Run ./configure --install-packages=stress.")
            except RuntimeError as failure:
                print(f"{name}: {failure}", file=sys.stderr)
                failures += 1
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
