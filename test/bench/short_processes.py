"""The CPU of work that is made of short processes, recorded to unrecorded."""

import os
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from bench import Bench, Command
from results import Table, spread

_LOOP = "i=0; while [ $i -lt 3000 ]; do /bin/true; i=$((i+1)); done"
_FILES = 200
_NOBODY = 65534


def _cpu_seconds(command: Command, directory: Path, as_nobody: bool) -> float:
    user: dict[str, Any] = {"user": _NOBODY, "group": _NOBODY, "extra_groups": []} if as_nobody else {}
    process = subprocess.Popen(command, cwd=directory, stderr=subprocess.DEVNULL, **user)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    if status != 0:
        raise RuntimeError(f"{command} ended with status {status}")
    return float(usage.ru_utime + usage.ru_stime)


def _write_project(directory: Path) -> None:
    for number in range(_FILES):
        (directory / f"f{number}.c").write_text(
            f"#include <stdio.h>\n#include <string.h>\n"
            f'void f{number}(const char* s) {{ while (strlen(s) > 1) printf("%d", *s++); }}\n'
        )
    (directory / "Makefile").write_text("CFLAGS = -O2\nall: $(patsubst %.c,%.o,$(wildcard *.c))\n")


def measure(bench: Bench) -> Table:
    table = Table(
        "CPU of short processes, the recorder's included", ["work", "user", "ratio", "target", "verdict"]
    )
    works = {
        "3,000 runs of `true` by sh": (["sh", "-c", _LOOP], 1.15),
        "the same by bash": (["bash", "-c", _LOOP], 1.15),
        f"`make -j2` of {_FILES} small C files": (["make", "-sBj2"], 1.02),
    }
    for as_nobody in (False, True) if os.geteuid() == 0 else (False,):
        with tempfile.TemporaryDirectory() as name:
            directory = Path(name)
            directory.chmod(0o777)
            for part in ("bin", "lib"):
                shutil.copytree(bench.build / part, directory / part, symlinks=True)
            _write_project(directory)
            for title, (command, target) in works.items():
                ratios = [
                    _cpu_seconds(["bin/nfr", "record", "--", *command], directory, as_nobody)
                    / _cpu_seconds(command, directory, as_nobody)
                    for _ in range(3 if bench.quick else 9)
                ]
                verdict = table.judge(statistics.median(ratios) <= target)
                table.add(
                    title, "nobody" if as_nobody else "own", spread(ratios, ".2f"), f"≤ {target}", verdict
                )
    return table
