"""Compiles each file of src alone: compile_alone.py JOBS BUILD_DIRECTORY...

The usual build compiles many files as one, where an include that one of them lacks goes unnoticed.
"""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from make.compile_units import ROOT, plan


def compiles(command: list[str]) -> bool:
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stderr, flush=True)
    return result.returncode == 0


def main(jobs: str, *builds: str) -> int:
    units, _ = plan([Path(build) for build in builds])
    # Templates that are never used need not be read.
    clang = ["clang++", "-fsyntax-only", "-fdelayed-template-parsing", "-w"]
    commands = [
        [*clang, *unit.options, str(source)]
        for unit in units
        for source in unit.sources
        if source.suffix == ".cpp" and source.is_relative_to(ROOT / "src")
    ]
    with ThreadPoolExecutor(int(jobs)) as pool:
        return 0 if all(list(pool.map(compiles, commands))) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
