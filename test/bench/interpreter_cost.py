"""All that sampling Python and Ruby at 100 Hz costs, beside py-spy and rbspy."""

import re
import shutil
import statistics
from dataclasses import dataclass

import trials
from bench import Bench, Command, run, shared_module
from results import Table, fraction

# Each spins at a depth of 30. It prints the seconds that it has lost in gaps between two looks at the clock,
# and its CPU time.
_PYTHON = """
import sys, time
def descend(depth):
    if depth:
        return descend(depth - 1)
    lost, clock = 0, time.perf_counter
    start = last = clock()
    while last - start < float(sys.argv[1]):
        now = clock()
        if now - last > 2e-6:
            lost += now - last
        last = now
    return lost
print("lost", descend(30))
print("cpu", time.process_time())
"""
_RUBY = """
def descend(depth)
  return descend(depth - 1) if depth > 0
  lost, seconds = 0.0, ARGV[0].to_f
  start = last = Process.clock_gettime(Process::CLOCK_MONOTONIC)
  while last - start < seconds
    now = Process.clock_gettime(Process::CLOCK_MONOTONIC)
    lost += now - last if now - last > 2e-6
    last = now
  end
  lost
end
puts "lost #{descend(30)}"
puts "cpu #{Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID)}"
"""


@dataclass(frozen=True)
class _Language:
    program: str
    script: str
    peer: str
    peer_options: str
    # nfr may cost one part in so many of the peer.
    parts: int


_LANGUAGES = [
    _Language("/usr/bin/python3", _PYTHON, "py-spy", "record --native --rate 100 --format raw -o", 20),
    _Language("/usr/bin/ruby", _RUBY, "rbspy", "record --silent --rate 100 --format collapsed --file", 10),
]


def _run(bench: Bench, language: _Language, profiler: Command, seconds: int) -> tuple[float, float]:
    """The seconds that the program has lost, and the CPU of all else."""
    script, file = bench.scratch / "spin", bench.scratch / "cpu"
    script.write_text(language.script)
    home = f"HOME={bench.scratch}"
    output = run(
        ["env", home, bench.helper("cpu_time"), file, *profiler, language.program, script, str(seconds)]
    )
    figures = dict(re.findall(r"^(lost|cpu) (\S+)$", output.stdout, re.MULTILINE))
    return float(figures["lost"]), trials.take_seconds(file) - float(figures["cpu"])


def measure(bench: Bench) -> Table:
    table = Table(
        "Python and Ruby at 100 Hz, as a share of the program's time",
        ["program", "tool", "taken from the program", "outside it", "in all", "target", "verdict"],
    )
    seconds = 4 if bench.quick else 15
    for language in _LANGUAGES:
        peer = shared_module("make.conda_tools").find_spy(language.peer)
        if peer is None or shutil.which(language.program) is None:
            table.add(language.program, table.skip(f"{language.peer} or {language.program} is not installed"))
            continue
        output = bench.scratch / "profile"
        tools: dict[str, Command] = {
            "none": [],
            "nfr": [bench.nfr, "record", "-o", output.with_suffix(".jfr"), "--"],
            language.peer: [peer, *language.peer_options.split(), output, "--"],
        }
        rounds = [
            {name: _run(bench, language, tool, seconds) for name, tool in tools.items()} for _ in bench.rounds
        ]
        totals = {}
        for name in ("nfr", language.peer):
            lost, outside = (
                statistics.median(each[name][part] - each["none"][part] for each in rounds) / seconds
                for part in (0, 1)
            )
            totals[name] = max(lost, 0) + outside
            verdict = ["< 1%", table.judge(totals[name] < 0.01)] if name == "nfr" else []
            table.add(
                language.program, name, f"{lost:.2%}", f"{outside:.2%}", f"{totals[name]:.2%}", *verdict
            )
        ours, theirs = totals["nfr"], totals[language.peer]
        verdict = [f"≤ 1/{language.parts}", table.judge(ours * language.parts <= theirs)]
        table.add(language.program, f"nfr to {language.peer}", "", "", fraction(ours, theirs), *verdict)
    return table
