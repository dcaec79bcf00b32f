"""A recording in which hardly any two stacks are alike, as a compiler's can be."""

import random
from pathlib import Path

from made_up import MadeUp

FUNCTIONS = 3000


def write_distinct_stacks(file: Path, chunks: int, stacks: int, depth: int = 100, seed: int = 1) -> Path:
    """Each stack is `main`, `phase0` or `phase1`, functions at random, `rare` in every tenth, and `leaf`."""
    generator = random.Random(seed)
    names = [f"service::Part{number}::work" for number in range(FUNCTIONS)]
    with file.open("wb") as out:
        for chunk in range(chunks):
            made = MadeUp(seconds=stacks / 100, start=chunk * stacks // 100)
            thread = made.thread("main", 100)
            for number in range(stacks):
                middle = generator.choices(names, k=depth) + (["rare"] if number % 10 == 0 else [])
                stack = made.stack(["main", f"phase{number % 2}", *middle, "leaf"])
                made.event("jdk.ExecutionSample", (number + 1) / 100, thread, stack)
            out.write(made.write(file.with_suffix(".chunk")).read_bytes())
    return file
