"""Naming a large recording afterwards, beside reading it."""

import shutil

from bench import Bench, Command, run, shared_module
from reader_speed import SIZE, cost, repeat
from results import Table

_COMPILERS = {"inventory.cpp": ["g++", "-O2", "-g"], "inventory.rs": ["rustc", "-O", "-g"]}


def measure(bench: Bench) -> Table:
    table = Table(
        "Naming afterwards", ["program", "symbolize", "debug files", "hot-methods", "ratio", "verdict"]
    )
    whole, stripped, file = (bench.scratch / name for name in ("whole", "stripped", "stripped.jfr"))
    for source, compiler in _COMPILERS.items():
        if shutil.which(compiler[0]) is None:
            table.add(source, table.skip(f"{compiler[0]} is not installed"))
            continue
        run([*compiler, "-o", whole, shared_module("recorded").SOURCES / "names" / source])
        run(["strip", "-o", stripped, whole])
        again = f'for run in $(seq {3 if bench.quick else 20}); do "$0"; done'
        run([bench.nfr, "record", "-i", "100us", "-o", file, "--", "sh", "-c", again, stripped])
        large = repeat(file, bench.scratch / "large.jfr", SIZE // file.stat().st_size + 1)
        symbolize: Command = [bench.nfr, "symbolize", "--debug-dir", whole, "-o", bench.scratch / "named.jfr"]
        # One copy has every address, so it reads all that the large file does.
        once, all_of_it = (cost(bench, [*symbolize, each], 5).seconds for each in (file, large))
        reading = cost(bench, [bench.nfr, "view", "hot-methods", large], 5).seconds
        ratio = (all_of_it - once) / reading
        times = (f"{seconds:.2f} s" for seconds in (all_of_it, once, reading))
        table.add(source, *times, f"{ratio:.1f}x (< 5x)", table.judge(ratio < 5))
    return table
