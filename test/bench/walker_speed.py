"""The fast walker against libunwind, on the same saved stacks."""

import json

from bench import Bench, run
from results import Table, UnavailableError

TARGET = 10


def measure(bench: Bench) -> Table:
    columns = ["program", "stacks", "frames a stack", "walker, ns a stack", "libunwind, ns a stack"]
    table = Table("Unwinding", [*columns, "speed-up", "target", "verdict"])
    tool = bench.build / "test/saved_stacks"
    stacks = bench.scratch / "saved.stacks"
    for program in bench.programs:
        try:
            bench.run_program(program, [tool, "save", stacks, "--"], 0.5 if bench.quick else 1.5)
        except UnavailableError as obstacle:
            table.add(program, table.skip(obstacle))
            continue
        result = json.loads(run([tool, "bench", stacks]).stdout)
        walker, libunwind = result["walker_ns_per_stack"], result["libunwind_ns_per_stack"]
        table.add(
            program,
            f"{result['stacks']:,}",
            f"{result['frames'] / result['stacks']:.1f}",
            f"{walker:,.0f}",
            f"{libunwind:,.0f}",
            f"{libunwind / walker:.1f}x",
            f"≥ {TARGET}x",
            table.judge(libunwind / walker >= TARGET),
        )
    return table
