"""The time that one sample takes from the program."""

import bisect
import json
import statistics
from collections.abc import Callable
from dataclasses import dataclass

import profilers
from bench import Bench, Command, run
from results import Table, UnavailableError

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


def _perf(bench: Bench, spinner: Command) -> list[Gap]:
    data = bench.scratch / "spin.data"
    spun = spin(profilers.perf_record(data, _HERTZ), spinner)
    times = sorted(profilers.perf_sample_times(data))

    def holds_sample(gap: Gap) -> bool:
        start = gap.end - gap.length - _CLOCK_SLACK_NANOS
        return bisect.bisect(times, start) < bisect.bisect(times, gap.end)

    return [gap for gap in spun.gaps if holds_sample(gap) and not gap.holds_tick]


_FLOOR = "empty handler (the floor)"
_TOOLS: dict[str, Callable[[Bench, Command], list[Gap]]] = {
    "the tick alone": _tick_alone,
    _FLOOR: _empty_handler,
    "nfr": _nfr,
    "perf, DWARF": _perf,
    "gperftools": _gperftools,
}


def _median_micros(tool: str, gaps: list[Gap]) -> float:
    if len(gaps) < _FEWEST_GAPS:
        raise RuntimeError(
            f"{tool}: only {len(gaps)} samples held no context switch. The machine is too busy."
        )
    return statistics.median(gap.length for gap in gaps) / 1000


def measure(bench: Bench) -> Table:
    columns = ["depth", "tool", "µs a sample", "range of the runs", "to the floor", "target", "verdict"]
    table = Table("Time taken from the program", columns)
    rounds, seconds = (3, 0.5) if bench.quick else (5, 2.0)
    for depth in _DEPTHS:
        micros: dict[str, list[float]] = {tool: [] for tool in _TOOLS}
        obstacles: dict[str, UnavailableError] = {}
        for _ in range(rounds):
            for tool, sample_gaps in _TOOLS.items():
                # A tick's cost wanders on a virtual machine, so the pair that is judged gets the most time.
                length = seconds if tool in (_FLOOR, "nfr") else 0.3
                spinner: Command = [bench.helper("spinner"), str(depth), str(length)]
                try:
                    micros[tool].append(_median_micros(tool, sample_gaps(bench, spinner)))
                except UnavailableError as obstacle:
                    obstacles[tool] = obstacle
        for tool, runs in micros.items():
            if tool in obstacles:
                table.add(str(depth), tool, table.skip(obstacles[tool]))
                continue
            median = statistics.median(runs)
            ratio = median / statistics.median(micros[_FLOOR])
            figures = [f"{median:.1f}", f"{min(runs):.1f}–{max(runs):.1f}", f"{ratio:.2f}x"]
            verdict = [f"≤ {TARGET}x", table.judge(ratio <= TARGET)] if tool == "nfr" else []
            table.add(str(depth), tool, *figures, *verdict)
    table.note("perf samples on a timer of its own, so its figure holds no tick. All the others hold one.")
    return table
