"""The time that one sample takes from the program."""

import bisect
import functools
import json
import statistics
from collections.abc import Callable
from dataclasses import dataclass

import profilers
from bench import Bench, Command, run
from results import Table, UnavailableError, spread

TARGET = 1.25
_DEPTHS = (30, 200)
# No kernel ticks faster, so a CPU timer is due on every tick.
_HERTZ = 1000
_FEWEST_GAPS = 10
# The spinner reads the clock just after a gap, so it places the gap slightly late.
_CLOCK_SLACK_NANOS = 2000


@dataclass(frozen=True)
class Gap:
    end: int
    length: int
    holds_tick: bool


@dataclass(frozen=True)
class Spin:
    gaps: list[Gap]
    ticks: int
    signals: int
    messages: str

    def tick_gaps(self, samples: int) -> list[Gap]:
        """The gaps that hold a tick, which are the samples only if a tool took one on each tick."""
        if samples < 0.9 * self.ticks:
            raise RuntimeError(f"only {samples} of {self.ticks} ticks were samples")
        return [gap for gap in self.gaps if gap.holds_tick]


def spin(prefix: Command, spinner: Command) -> Spin:
    result = run([*prefix, *spinner])
    report = json.loads(result.stdout)
    return Spin([Gap(*gap) for gap in report["gaps"]], report["ticks"], report["signals"], result.stderr)


def _tick_alone(_bench: Bench, spinner: Command) -> list[Gap]:
    spun = spin([], spinner)
    return spun.tick_gaps(spun.ticks)


def _empty_handler(_bench: Bench, spinner: Command) -> list[Gap]:
    spun = spin([], [*spinner, str(10**9 // _HERTZ)])
    return spun.tick_gaps(spun.signals)


def _nfr(bench: Bench, spinner: Command) -> list[Gap]:
    spun = spin(profilers.nfr_record(bench, bench.scratch / "spin.jfr", _HERTZ), spinner)
    return spun.tick_gaps(profilers.nfr_samples(spun.messages))


def _gperftools(bench: Bench, spinner: Command) -> list[Gap]:
    directory = bench.scratch / "gperftools"
    spun = spin(profilers.gperftools_record(directory, _HERTZ), spinner)
    return spun.tick_gaps(profilers.gperftools_samples(directory))


def _async_profiler(bench: Bench, spinner: Command) -> list[Gap]:
    directory = bench.scratch / "async-profiler"
    spun = spin(profilers.async_profiler_record(bench, directory, _HERTZ), spinner)
    return spun.tick_gaps(profilers.async_profiler_samples(directory))


def _nfr_off_tick(source: str, bench: Bench, spinner: Command) -> list[Gap]:
    """Of the gaps without a tick, the samples are the longest."""
    file = bench.scratch / "spin.jfr"
    # The agent's perf timers need what the kernel source needs.
    with_kernel = profilers.nfr_record_with(bench, "kernel", file, _HERTZ)
    spun = spin(with_kernel if source == "kernel" else profilers.nfr_record(bench, file, _HERTZ), spinner)
    gaps = sorted((gap for gap in spun.gaps if not gap.holds_tick), key=lambda gap: gap.length)
    return gaps[-profilers.nfr_samples(spun.messages) :]


def _perf(stacks: str, bench: Bench, spinner: Command) -> list[Gap]:
    data = bench.scratch / "spin.data"
    spun = spin(profilers.perf_record(data, _HERTZ, stacks), spinner)
    times = sorted(profilers.perf_sample_times(data))

    def holds_sample(gap: Gap) -> bool:
        start = gap.end - gap.length - _CLOCK_SLACK_NANOS
        return bisect.bisect(times, start) < bisect.bisect(times, gap.end)

    return [gap for gap in spun.gaps if holds_sample(gap) and not gap.holds_tick]


TICK, FLOOR, AGENT, KERNEL = "the tick alone", "empty handler (the floor)", "nfr, agent", "nfr, kernel"
AGENT_ON_TICK = "nfr, the agent's count on the tick"
PERF_DWARF, PERF_FRAME_POINTERS = "perf, DWARF", "perf, frame pointers"
GPERFTOOLS, ASYNC_PROFILER = "gperftools", "async-profiler"
_TOOLS: dict[str, Callable[[Bench, Command], list[Gap]]] = {
    TICK: _tick_alone,
    FLOOR: _empty_handler,
    AGENT_ON_TICK: _nfr,
    GPERFTOOLS: _gperftools,
    ASYNC_PROFILER: _async_profiler,
    AGENT: functools.partial(_nfr_off_tick, "agent"),
    KERNEL: functools.partial(_nfr_off_tick, "kernel"),
    PERF_DWARF: functools.partial(_perf, "dwarf"),
    PERF_FRAME_POINTERS: functools.partial(_perf, "fp"),
}
# The others sample on the kernel's tick.
WITH_OWN_TIMER = (AGENT, KERNEL, PERF_DWARF, PERF_FRAME_POINTERS)
_TO_PERF = 1.1


def _median_micros(tool: str, gaps: list[Gap]) -> float:
    if len(gaps) < _FEWEST_GAPS:
        raise RuntimeError(
            f"{tool}: only {len(gaps)} samples held no context switch. The machine is too busy."
        )
    return statistics.median(gap.length for gap in gaps) / 1000


@functools.cache
def _runs(bench: Bench, depth: int) -> dict[str, list[float] | UnavailableError]:
    """Each tool's microseconds a sample, in rounds in which they take turns."""
    rounds, seconds = (3, 0.5) if bench.quick else (7, 1.5)
    micros: dict[str, list[float]] = {tool: [] for tool in _TOOLS}
    obstacles: dict[str, UnavailableError] = {}
    for _ in range(rounds):
        for tool, sample_gaps in _TOOLS.items():
            # A tick's cost wanders on a virtual machine, so the pair that is judged by it gets the most time.
            length = seconds if tool in (FLOOR, AGENT, AGENT_ON_TICK) else 0.4
            spinner: Command = [bench.helper("spinner"), str(depth), str(length)]
            try:
                micros[tool].append(_median_micros(tool, sample_gaps(bench, spinner)))
            except UnavailableError as obstacle:
                obstacles[tool] = obstacle
    return {**micros, **obstacles}


def _micros(
    bench: Bench, depth: int, tool: str, pick: Callable[[list[float]], float] = statistics.median
) -> float:
    runs = _runs(bench, depth)[tool]
    if isinstance(runs, UnavailableError):
        raise runs
    return pick(runs)


@functools.cache
def ticks_a_second(bench: Bench) -> int:
    return round(spin([], [bench.helper("spinner"), "1", "1"]).ticks, -1)


def seconds_added(bench: Bench, tool: str) -> float:
    """By one sample at the lesser depth, over the tick that the program has anyway.

    It takes the quickest rounds, since a tick's cost wanders by more than the difference.
    """
    tick = 0 if tool in WITH_OWN_TIMER else _micros(bench, _DEPTHS[0], TICK, min)
    return (_micros(bench, _DEPTHS[0], tool, min) - tick) / 1e6


def measure(bench: Bench) -> Table:
    table = Table(
        "Time taken from the program", ["depth", "tool", "µs a sample", "ratio", "target", "verdict"]
    )
    targets = {AGENT: TARGET, KERNEL: _TO_PERF}
    for depth in _DEPTHS:
        for tool, runs in _runs(bench, depth).items():
            is_like_perf = tool in WITH_OWN_TIMER and tool != AGENT
            other, name = (PERF_DWARF, "perf's") if is_like_perf else (FLOOR, "the floor")
            try:
                ratio = _micros(bench, depth, tool) / _micros(bench, depth, other)
            except UnavailableError as obstacle:
                table.add(str(depth), tool, table.skip(obstacle))
                continue
            assert isinstance(runs, list)
            verdict = [f"≤ {targets[tool]}x", table.judge(ratio <= targets[tool])] if tool in targets else []
            table.add(str(depth), tool, spread(runs), f"{ratio:.2f}x {name}", *verdict)
    table.note(
        "The last four sample on a timer of their own, so their figures hold no tick. The others hold one."
    )
    return table
