"""Finds the command that compiles each file of C and C++, for the checks that run Clang on all of them.

The first build must be this machine's. A port's code gets the commands of whichever further build has it.
"""

import json
import os
import re
import shlex
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


@dataclass(frozen=True)
class Unit:
    sources: list[Path]
    compiler: str
    options: list[str]

    def is_for_zig(self) -> bool:
        return Path(self.compiler).name.startswith("zig-")


def units_of(build: Path) -> Iterator[Unit]:
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file = Path(entry["file"])
        compiler, *options = shlex.split(entry["command"])
        included = re.findall(r'#include "(.+)"', file.read_text()) if file.parent.name == "Unity" else [file]
        # Clang does not know all of GCC's warnings and parameters.
        kept = [word for word in options[: options.index("-o")] if not word.startswith(("-W", "--param"))]
        yield Unit([Path(source) for source in included], compiler, kept)


def target_options(compiler: str) -> list[str]:
    """What makes Clang see a cross GCC's target and system headers."""
    if Path(compiler).name == "clang++":
        return []
    probe = subprocess.run([compiler, "-v", "-E", "-xc++", os.devnull], capture_output=True, text=True).stderr
    triple = re.findall(r"^Target: (\S+)", probe, re.MULTILINE)[0]
    directories = re.findall(r"^ (/\S+)$", probe[probe.index("#include <...>") :], re.MULTILINE)
    # The compiler's own headers suit only that compiler.
    usable = [x for x in directories if not re.search(r"/\d+(-posix)?/include(-fixed)?$", x)]
    return [f"--target={triple}", "-nostdlibinc", *(f"-idirafter{directory}" for directory in usable)]


def plan(builds: list[Path]) -> tuple[list[Unit], dict[str, set[Path]]]:
    """The runs, which have each file once, and by their reason the files that are not checked."""
    own = (file for top in ("src", "test", "doc") for file in (ROOT / top).rglob("*"))
    left = {file for file in own if file.suffix in (".c", ".cpp") and "released" not in file.parts}
    runs = []

    def add(unit: Unit, is_cross: bool = False) -> None:
        if sources := [source for source in unit.sources if source in left]:
            more = target_options(unit.compiler) if is_cross else []
            runs.append(replace(unit, sources=sources, options=unit.options + more))
            left.difference_update(sources)

    native = list(units_of(builds[0]))
    for unit in native:
        add(unit)
    # Stubs and the code for features that are off are portable, and make do with the widest command.
    widest = max((unit for unit in native if unit.sources[0].suffix != ".c"), key=lambda x: len(x.options))
    portable = sorted(file for file in left if file.is_relative_to(ROOT / "src/share"))
    add(Unit(portable, widest.compiler, [*widest.options, f"-I{ROOT}/src/share/include"]))
    ported = [unit for build in builds[1:] for unit in units_of(build)]
    for unit in ported:
        if not unit.is_for_zig():
            add(unit, is_cross=True)
    for_zig = left & {source for unit in ported for source in unit.sources}
    return runs, {
        "zig's C++ library is too new for clang-tidy 14": for_zig,
        "`make test-ports` has not configured them": left - for_zig,
    }
