"""One program from launch to collapsed stacks under one profiler. Benchmarks share these runs."""

import functools
from dataclasses import dataclass
from pathlib import Path

import profilers
from bench import Bench, Command, run

# CPU timers fire on the kernel's tick. At a higher rate one stack would count as several samples.
HERTZ = 250
SHORT_PROGRAM = "true"


@dataclass(frozen=True)
class Trial:
    samples: int
    file_bytes: int
    program_seconds: float
    record_seconds: float
    convert_seconds: float
    # Only perf's samples have a size that does not depend on the length of the run.
    sample_bytes: int = 0

    @property
    def tool_seconds(self) -> float:
        return self.record_seconds + self.convert_seconds


def program_seconds(bench: Bench) -> float:
    return 1 if bench.quick else 3


def take_seconds(file: Path) -> float:
    seconds = int(file.read_text().split()[0]) / 1e6
    file.unlink()
    return seconds


def record(bench: Bench, program: str, recorder: Command, seconds: float = 0) -> tuple[float, float, str]:
    """The CPU of the program, the CPU of all else in the same run, and the messages."""
    timer, outer, inner = bench.helper("cpu_time"), bench.scratch / "outer", bench.scratch / "inner"
    prefix = [timer, outer, *recorder, timer, inner]
    if program == SHORT_PROGRAM:
        result = run([*prefix, program])
    else:
        result = bench.run_program(program, prefix, seconds or program_seconds(bench))
    own = take_seconds(inner)
    return own, take_seconds(outer) - own, result.stderr


def _convert(bench: Bench, command: Command, samples: int) -> float:
    file = bench.scratch / "convert"
    stacks = run([bench.helper("cpu_time"), file, *command]).stdout
    if samples > 0 and not stacks.strip():
        raise RuntimeError(f"{command[0]} gave no stacks for {samples} samples")
    return take_seconds(file)


@functools.cache
def nfr(bench: Bench, program: str, _round: int) -> Trial:
    file = bench.scratch / "trial.jfr"
    file.unlink(missing_ok=True)
    own, recording, messages = record(bench, program, profilers.nfr_record(bench, file, HERTZ))
    samples = profilers.nfr_samples(messages)
    convert = _convert(bench, [bench.nfr, "export", "--format", "collapsed", file], samples)
    return Trial(samples, file.stat().st_size, own, recording, convert)


@functools.cache
def perf(bench: Bench, program: str, _round: int) -> Trial:
    file = bench.scratch / "trial.data"
    own, recording, _ = record(bench, program, profilers.perf_record(file, HERTZ))
    sizes = profilers.perf_sample_sizes(file)
    convert = _convert(bench, profilers.perf_script(file), len(sizes))
    return Trial(len(sizes), file.stat().st_size, own, recording, convert, sum(sizes))
