"""CPU from launch to collapsed stacks, less the program's own."""

import trials
from bench import Bench
from results import Table, UnavailableError, fraction, spread
from trials import Trial

TARGET = 1 / 4


def _median(runs: list[Trial]) -> Trial:
    return sorted(runs, key=lambda trial: trial.tool_seconds)[len(runs) // 2]


def _millis(runs: list[Trial]) -> str:
    recording = _median(runs).record_seconds * 1000
    return f"{spread([run.tool_seconds * 1000 for run in runs], ',.0f')}, of which {recording:,.0f} to record"


def measure(bench: Bench) -> Table:
    columns = ["program", "its own CPU, s", "nfr, ms (record + export)", "perf, ms (record + script)"]
    table = Table("CPU from launch to collapsed stacks", [*columns, "ratio", "target", "verdict"])
    for program in (*bench.programs, trials.SHORT_PROGRAM):
        nfr_runs, perf_runs = [], []
        try:
            for number in bench.rounds:
                nfr_runs.append(trials.nfr(bench, program, number))
                perf_runs.append(trials.perf(bench, program, number))
        except UnavailableError as obstacle:
            known = [f"{nfr_runs[0].program_seconds:.1f}", _millis(nfr_runs)] if nfr_runs else []
            table.add(program, *known, table.skip(obstacle))
            continue
        nfr, perf = _median(nfr_runs), _median(perf_runs)
        table.add(
            program,
            f"{nfr.program_seconds:.1f} / {perf.program_seconds:.1f}",
            _millis(nfr_runs),
            _millis(perf_runs),
            fraction(nfr.tool_seconds, perf.tool_seconds),
            f"≤ 1/{1 / TARGET:.0f}",
            table.judge(nfr.tool_seconds <= TARGET * perf.tool_seconds),
        )
    table.note(f"Both sample at {trials.HERTZ} Hz. The program's own CPU is given under nfr / under perf.")
    return table
