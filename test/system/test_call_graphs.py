"""No stack of a generated program has an edge that its call graph lacks, however the program is built.

NFR_GRAPH_SEED=N generates other programs.
"""

import bisect
import itertools
import os
import shutil
import subprocess
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from attached import require
from call_graphs import LIBRARY, CallGraph, generate
from recorded import record

SEED = int(os.environ.get("NFR_GRAPH_SEED", "0"))
COMPILERS = ["gcc", "clang"]
LINKERS = ["bfd", "lld", "mold"]
LEVELS = ["-O0", "-O1", "-O2", "-O3"]
FRAME_POINTERS = ["-fomit-frame-pointer", "-fno-omit-frame-pointer"]
NO_TABLES = ["-fno-asynchronous-unwind-tables", "-fno-unwind-tables"]
UNWIND_DATA = {"eh_frame": [], "debug_frame": ["-g1", *NO_TABLES], "none": NO_TABLES}
STACKS = 100_000
PROGRAMS = len(COMPILERS) * len(LINKERS) * len(LEVELS) * len(FRAME_POINTERS) * len(UNWIND_DATA)
STEPS = -(-STACKS // PROGRAMS)


def run(*command: object) -> str:
    if shutil.which(str(command[0])) is None:
        pytest.skip(f"{command[0]} is not installed; run ./configure --install-packages=test")
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stderr
    return result.stdout


class Functions:
    """Names the frames that single_step prints. The linker's stubs count as the library."""

    def __init__(self, executable: Path) -> None:
        rows = [line.split() for line in run("nm", "-nS", "--defined-only", executable).splitlines()]
        self._functions = [
            (int(row[0], 16), int(row[1], 16), row[3]) for row in rows if len(row) == 4 and row[2] in "tT"
        ]

    def name(self, frame: str) -> str:
        if not frame.startswith("0x"):
            return frame if frame == "unknown" else LIBRARY
        address = int(frame, 16)
        start, size, name = self._functions[bisect.bisect(self._functions, (address + 1,)) - 1]
        # A cold part or a clone has a suffix, and mold names its stubs.
        return name.partition(".")[0] if start <= address < start + size and "$" not in name else LIBRARY


@dataclass
class Tally:
    stacks: int = 0
    whole: int = 0
    false_edges: Counter = field(default_factory=Counter)
    cut_at: Counter = field(default_factory=Counter)

    def add(self, graph: CallGraph, label: str, names: list[str], is_whole: bool, count: int) -> None:
        self.stacks += count
        self.whole += count if is_whole else 0
        if not is_whole:
            self.cut_at[label, names[0]] += count
        edges = list(itertools.pairwise(names))
        of_startup = {("_start", LIBRARY), (LIBRARY, LIBRARY), (LIBRARY, "main")}
        wrong = [edge for edge in edges if edge not in of_startup and not graph.allows(*edge)]
        if is_whole and names[0] != "_start":
            wrong.append(("the root", names[0]))
        self.false_edges.update({(label, *edge): count for edge in wrong})


def compiled(graph: CallGraph, directory: Path, compiler: str, *flags: str) -> Path:
    (directory / "graph.c").write_text(graph.source)
    run(compiler, *flags, "-c", "-o", directory / "graph.o", directory / "graph.c")
    return directory / "graph.o"


@pytest.mark.parametrize("unwind_data", UNWIND_DATA)
@pytest.mark.parametrize("compiler", COMPILERS)
def test_at_every_instruction(compiler, unwind_data, nfr, build, tmp_path):
    require(nfr, "suspend")
    for linker in LINKERS:
        run(f"ld.{linker}", "--version")
    tally = Tally()
    first_seed = (SEED * len(COMPILERS) + COMPILERS.index(compiler)) * 100 + list(UNWIND_DATA).index(
        unwind_data
    ) * 10
    for seed, flags in enumerate(itertools.product(LEVELS, FRAME_POINTERS), first_seed):
        graph = generate(seed)
        code = compiled(graph, tmp_path, compiler, *flags, *UNWIND_DATA[unwind_data])
        for turn, linker in enumerate(LINKERS, seed):
            executable = tmp_path / f"graph-{seed}-{linker}"
            # Clang's driver takes several times as long as the linker.
            run("gcc", f"-fuse-ld={linker}", "-o", executable, code)
            functions = Functions(executable)
            if unwind_data == "none" and turn % 2 == 0:
                run("strip", executable)
            label = f"{executable.name} {' '.join(flags)}"
            for line in run(build / "test" / "single_step", STEPS, executable, turn).splitlines():
                end, *frames, count = line.split()
                tally.add(
                    graph, label, [functions.name(frame) for frame in frames], end == "whole", int(count)
                )
    print(f"{tally.whole} of {tally.stacks} stacks are whole; cut at {tally.cut_at.most_common(8)}")
    assert tally.stacks * len(COMPILERS) * len(UNWIND_DATA) >= STACKS
    assert not tally.false_edges
    assert tally.whole >= (0.95 if unwind_data == "none" else 0.999) * tally.stacks


@pytest.mark.parametrize("source", ["agent", "kernel", "suspend"])
def test_as_recorded(source, nfr, tmp_path):
    if source != "agent":
        require(nfr, source)
    graph = generate(SEED)
    run("gcc", "-o", tmp_path / "graph", compiled(graph, tmp_path, "gcc", "-O2", *NO_TABLES))
    recorded = record(nfr, tmp_path, "--source", source, "-i", "1ms", "--", tmp_path / "graph", 1, 4_000_000)
    tally = Tally()
    for stack, count in recorded.stacks.items():
        names = [frame.split()[0].partition(".")[0] for frame in stack if frame != "[truncated]"]
        names = [name if name in graph.calls or name[:2] in ("f5", "_s") else LIBRARY for name in names]
        # The kernel's frames may follow any function.
        while names and names[-1] == LIBRARY:
            names.pop()
        if set(names) - {LIBRARY, "_start"}:
            tally.add(graph, source, names, stack[0] != "[truncated]", count)
    assert tally.stacks >= 30
    assert not tally.false_edges
    assert tally.whole >= 0.9 * tally.stacks
