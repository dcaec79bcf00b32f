"""All that recording costs: the time that samples take from the program, and the recorder's own CPU."""

import statistics
from collections.abc import Callable
from dataclasses import dataclass

import profilers
import sample_cost
import trials
from bench import Bench, Command
from results import Table, UnavailableError, spread
from sample_cost import AGENT, FLOOR, KERNEL, PERF_DWARF, PERF_FRAME_POINTERS

_DEFAULT_SHARE = 0.005
_DEFAULT_HERTZ = 100
_HIGH_HERTZ = 1000
_CPU_BOUND = ("sqlite3", "python3", "cc1plus")


@dataclass(frozen=True)
class Cost:
    """As shares of the program's CPU time."""

    inside: float
    outside: float


def _inside(bench: Bench, tool: str, hertz: int) -> float:
    rate = hertz if tool in sample_cost.WITH_OWN_TIMER else min(hertz, sample_cost.ticks_a_second(bench))
    on_tick = _inside(bench, sample_cost.AGENT_ON_TICK, hertz) if tool == AGENT else 0
    return rate * sample_cost.seconds_added(bench, tool) + on_tick


def _cost(bench: Bench, program: str, tool: str, recorder: Command, hertz: int, seconds: float = 0) -> Cost:
    own, others, messages = trials.record(bench, program, recorder, seconds)
    if tool in (AGENT, KERNEL):
        profilers.nfr_samples(messages)
    return Cost(_inside(bench, tool, hertz), others / own)


def _percentages(costs: list[Cost]) -> list[float]:
    return [100 * (cost.inside + cost.outside) for cost in costs]


def _cells(costs: list[Cost]) -> list[str]:
    outside = statistics.median(cost.outside for cost in costs)
    return [f"{100 * costs[0].inside:.2f}", f"{100 * outside:.2f}", spread(_percentages(costs), ".2f")]


def _table(title: str, bench: Bench, hertz: int) -> Table:
    columns = ["program", "tool", "in the program, %", "outside, %", "total, %", "target", "verdict"]
    table = Table(title, columns)
    for tool in (FLOOR, sample_cost.GPERFTOOLS, sample_cost.ASYNC_PROFILER):
        try:
            table.add("the spinner", tool, *_cells([Cost(_inside(bench, tool, hertz), 0)]))
        except UnavailableError as obstacle:
            table.add("the spinner", tool, table.skip(obstacle))
    table.note("The share in the program is the spinner's. That outside includes the tool's start and end.")
    return table


def measure_default(bench: Bench) -> Table:
    seconds = 3 if bench.quick else 20
    table = _table(f"Total overhead of `nfr record` without options, over {seconds} s", bench, _DEFAULT_HERTZ)
    recorder: Command = [bench.nfr, "record", "-o", bench.scratch / "default.jfr", "--"]
    for program in (name for name in bench.programs if name in _CPU_BOUND):
        try:
            costs = [_cost(bench, program, AGENT, recorder, _DEFAULT_HERTZ, seconds) for _ in bench.rounds]
        except UnavailableError as obstacle:
            table.add(program, table.skip(obstacle))
            continue
        holds = statistics.median(_percentages(costs)) <= 100 * _DEFAULT_SHARE
        table.add(program, AGENT, *_cells(costs), f"≤ {_DEFAULT_SHARE:.1%}", table.judge(holds))
    return table


def measure_high_rate(bench: Bench) -> Table:
    table = _table(f"Total overhead at {_HIGH_HERTZ} Hz; nfr's includes unwinding", bench, _HIGH_HERTZ)
    data, file = bench.scratch / "high.data", bench.scratch / "high.jfr"
    recorders: dict[str, Callable[[], Command]] = {
        PERF_DWARF: lambda: profilers.perf_record(data, _HIGH_HERTZ),
        PERF_FRAME_POINTERS: lambda: profilers.perf_record(data, _HIGH_HERTZ, "fp"),
        AGENT: lambda: profilers.nfr_record(bench, file, _HIGH_HERTZ),
        KERNEL: lambda: profilers.nfr_record_with(bench, "kernel", file, _HIGH_HERTZ),
    }
    for program in bench.programs:
        costs: dict[str, list[Cost]] = {tool: [] for tool in recorders}
        try:
            for _ in bench.rounds:
                for tool, recorder in recorders.items():
                    costs[tool].append(_cost(bench, program, tool, recorder(), _HIGH_HERTZ))
        except UnavailableError as obstacle:
            table.add(program, table.skip(obstacle))
            continue
        perfs = statistics.median(_percentages(costs[PERF_DWARF]))
        for tool, runs in costs.items():
            holds = statistics.median(_percentages(runs)) <= perfs
            verdict = ["≤ perf, DWARF", table.judge(holds)] if tool in (AGENT, KERNEL) else []
            table.add(program, tool, *_cells(runs), *verdict)
    table.note(
        "A CPU timer fires on the kernel's tick, so the tools that use one take"
        f" {sample_cost.ticks_a_second(bench)} stacks a second."
    )
    return table
