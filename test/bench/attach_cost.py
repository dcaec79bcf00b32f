"""What the kernel source and --wall cost in the recorder."""

import subprocess

import profilers
from bench import Bench, Command, run
from results import Table, UnavailableError
from trials import take_seconds

_HERTZ = 1000
_RATE_TOLERANCE = 0.02
_RECORDER_SHARE = 0.005
_WALL_SHARE = 0.05
_IDLE_THREADS = 1000


def _add_rate_and_recorder(bench: Bench, table: Table) -> None:
    timer, outer, inner = bench.helper("cpu_time"), bench.scratch / "outer", bench.scratch / "inner"
    seconds = 3 if bench.quick else 30
    spinner: Command = [timer, inner, bench.helper("spinner"), "30", str(seconds)]
    recorder_command = profilers.nfr_record_with(bench, "kernel", bench.scratch / "kernel.jfr", _HERTZ)
    messages = run([timer, outer, *recorder_command, *spinner]).stderr
    program = take_seconds(inner)
    recorder = take_seconds(outer) - program
    rate = profilers.nfr_samples(messages) / program
    holds = abs(rate / _HERTZ - 1) <= _RATE_TOLERANCE
    table.add("samples a second of CPU", f"{rate:.0f}", f"{_HERTZ} ± 2%", table.judge(holds))
    table.add(
        f"the recorder's CPU, start included, to the program's {seconds} s",
        f"{recorder / program:.2%} ({recorder * 1000:.0f} ms)",
        f"≤ {_RECORDER_SHARE:.1%}",
        table.judge(recorder / program <= _RECORDER_SHARE),
    )


def _add_wall(bench: Bench, table: Table, order: str, label: str) -> None:
    seconds, file = 3 if bench.quick else 10, bench.scratch / "wall"
    command: Command = [bench.build / "test/programs/resident", str(_IDLE_THREADS)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as target:
        assert target.stdin is not None and target.stdout is not None
        try:
            pid = target.stdout.readline().strip()
            print(order, 2 * seconds, file=target.stdin, flush=True)
            options = ["-p", pid, "--wall", "-d", f"{seconds}s", "-o", f"{file}.jfr"]
            run([bench.helper("cpu_time"), file, bench.nfr, "record", *options])
        finally:
            target.kill()
    share = take_seconds(file) / seconds
    table.add(label, f"{share:.1%} of a core", f"< {_WALL_SHARE:.0%}", table.judge(share < _WALL_SHARE))


def measure(bench: Bench) -> Table:
    table = Table(
        f"The kernel source at {_HERTZ} Hz, and --wall", ["figure", "measured", "target", "verdict"]
    )
    try:
        _add_rate_and_recorder(bench, table)
    except UnavailableError as obstacle:
        table.add("the recorder", table.skip(obstacle))
    _add_wall(bench, table, "nothing", f"--wall, {_IDLE_THREADS:,} idle threads")
    _add_wall(bench, table, "duty", "the same, and one that works and sleeps")
    return table
