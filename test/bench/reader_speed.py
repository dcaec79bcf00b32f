"""Reading a large recording, beside JDK 25's `jfr`."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from bench import Bench, Command, run, shared_module
from results import Table, fraction

SIZE = 70 * 2**20
# A command, and how many times faster it must be.
_COMMANDS = {("view", "hot-methods"): 20, ("print", "--json"): 5}


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def cost(bench: Bench, command: Command, rounds: int) -> Cost:
    """The run with the median CPU. Its output is thrown away."""
    costs = []
    file = bench.scratch / "cost"
    for _ in range(1 if bench.quick else rounds):
        subprocess.run(
            [bench.helper("cpu_time"), file, *command],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            check=True,
        )
        micros, kilobytes = map(int, file.read_text().split())
        file.unlink()
        costs.append(Cost(micros / 1e6, kilobytes / 1024))
    return sorted(costs)[len(costs) // 2]


def repeat(source: Path, target: Path, times: int) -> Path:
    with target.open("wb") as out:
        for _ in range(times):
            with source.open("rb") as part:
                shutil.copyfileobj(part, out)
    return target


def large_recordings(bench: Bench, jdk: Path) -> dict[str, Path]:
    """Real recordings, each repeated until it has the size."""
    names = {
        "Serve": "a steady JVM",
        "Compile": "javac",
        "redis": "redis, by nfr",
        "cc1plus": "cc1plus, by nfr",
    }
    large = {}
    for workload, name in names.items():
        file = bench.scratch / f"{workload}.jfr"
        source = Path(__file__).with_name(f"{workload}.java")
        if not file.exists() and source.exists():
            flag = f"-XX:StartFlightRecording:settings=profile,method-profiling=max,filename={file}"
            run([jdk / "bin/java", flag, source, "5" if bench.quick else "20"])
        elif not file.exists():
            bench.run_program(workload, [bench.nfr, "record", "-i", "4ms", "-o", file, "--"], 10)
        large[name] = repeat(file, file.with_suffix(".large.jfr"), SIZE // file.stat().st_size + 1)
    return large


def measure(bench: Bench) -> Table:
    columns = ["recording", "command", "nfr", "JDK 25", "speed", "memory", "at ten times the size", "verdict"]
    table = Table("Reading a recording", columns)
    jdk = shared_module("make.conda_tools").find_jdk(25)
    if jdk is None:
        table.add(table.skip("JDK 25 is not installed"))
        return table
    for name, file in large_recordings(bench, jdk).items():
        tenfold = repeat(file, bench.scratch / "tenfold.jfr", 10)
        for command, target in _COMMANDS.items():
            ours = cost(bench, [bench.nfr, *command, file], 5)
            theirs = cost(bench, [jdk / "bin/jfr", *command, file], 3 if command[0] == "view" else 1)
            larger = cost(bench, [bench.nfr, *command, tenfold], 3 if command[0] == "view" else 1)
            speed, growth = theirs.seconds / ours.seconds, larger.seconds / ours.seconds
            is_small = ours.megabytes <= theirs.megabytes / 4 and larger.megabytes <= 1.25 * ours.megabytes
            table.add(
                f"{name}, {os.path.getsize(file) / 2**20:.0f} MB",
                " ".join(command),
                str(ours),
                str(theirs),
                f"{speed:.0f}x (≥ {target}x)",
                f"{fraction(ours.megabytes, theirs.megabytes)} (≤ 1/4)",
                f"{growth:.1f}x the CPU (≤ 11x), {larger.megabytes:.0f} MB",
                table.judge(speed >= target and growth <= 11 and is_small),
            )
        tenfold.unlink()
    return table
