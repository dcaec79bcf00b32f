"""The memory that the pages and the trace need for a large recording of distinct stacks."""

from bench import Bench, Command, shared_module
from reader_speed import cost
from results import Table

_MAX_MEGABYTES = 400


def measure(bench: Bench) -> Table:
    write = shared_module("distinct_stacks").write_distinct_stacks
    first, second = (write(bench.scratch / f"distinct{seed}.jfr", 6, 23_000, seed=seed) for seed in (1, 2))
    size, output = first.stat().st_size / 2**20, bench.scratch / "distinct.html"
    table = Table(
        f"A recording of {size:.0f} MB with no stack twice", ["command", "cost", "output", "verdict"]
    )
    commands: dict[str, Command] = {
        "flame": ["flame", first],
        "report": ["report", first],
        "diff of two such": ["diff", first, second],
        "export --format trace": ["export", "--format", "trace", first],
    }
    for title, command in commands.items():
        used = cost(bench, [bench.nfr, *command, "-o", output], 1)
        written = output.stat().st_size / 2**20
        verdict = table.judge(max(used.megabytes, written) < _MAX_MEGABYTES)
        table.add(title, str(used), f"{written:.1f} MB", f"{verdict} (< {_MAX_MEGABYTES} MB)")
    return table
