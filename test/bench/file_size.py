"""The size of a recording, against perf's and gperftools' at the same rate."""

import captures
import profilers
import trials
from bench import Bench
from results import Table, UnavailableError, fraction

TARGET = 1 / 100
_STEADY_SERVERS = ("redis", "nginx")
_BYTES_A_SAMPLE = 25
FEWEST_SAMPLES = 5000


def _record(bench: Bench, program: str) -> tuple[int, int]:
    """Samples and bytes of a run that is long enough. A shorter run tells how long that is."""
    wanted = FEWEST_SAMPLES // 10 if bench.quick else FEWEST_SAMPLES
    file = bench.scratch / "long.jfr"
    seconds, samples = trials.program_seconds(bench), trials.nfr(bench, program, 0).samples
    # The margin covers a program whose CPU is not proportional to its input.
    for margin in (1.15, 1.2, 1.5):
        seconds *= margin * wanted / max(samples, wanted // 100)
        result = bench.run_program(program, profilers.nfr_record(bench, file, trials.HERTZ), seconds)
        samples = profilers.nfr_samples(result.stderr)
        if samples >= wanted:
            return samples, file.stat().st_size
    raise RuntimeError(f"{program} gave only {samples} samples")


def _captures(bench: Bench, table: Table) -> str:
    try:
        return f"{captures.count(bench.scratch / 'long.jfr', 10**9 // trials.HERTZ):,}"
    except UnavailableError as obstacle:
        return table.skip(obstacle)


def _bytes_a_sample(program: str, each: float, table: Table) -> str:
    if program not in _STEADY_SERVERS:
        return f"{each:.1f}"
    return f"{each:.1f} (< {_BYTES_A_SAMPLE} {table.judge(each < _BYTES_A_SAMPLE)})"


def _against_perf(bench: Bench, program: str, samples: int, size: int, table: Table) -> list[str]:
    try:
        perf = trials.perf(bench, program, 0)
    except UnavailableError as obstacle:
        return [table.skip(obstacle), "", "", "", ""]
    each = perf.sample_bytes / perf.samples
    scaled = perf.file_bytes - perf.sample_bytes + each * samples
    if program == "cc1plus":
        # It has few stacks twice, so the format decides its size.
        return [f"{scaled / 1000:,.0f}", f"{each:,.0f}", fraction(size, scaled), "none", ""]
    verdict = table.judge(size <= TARGET * scaled) if samples >= FEWEST_SAMPLES else "too few samples"
    return [f"{scaled / 1000:,.0f}", f"{each:,.0f}", fraction(size, scaled), f"≤ 1/{1 / TARGET:.0f}", verdict]


def _against_gperftools(bench: Bench, program: str, table: Table) -> str:
    directory = bench.scratch / "gperftools"
    try:
        prefix = profilers.gperftools_record(directory, trials.HERTZ)
    except UnavailableError as obstacle:
        return table.skip(obstacle)
    bench.run_program(program, prefix, trials.program_seconds(bench))
    samples = profilers.gperftools_samples(directory)
    size = sum(file.stat().st_size for file in directory.iterdir())
    nfr = trials.nfr(bench, program, 0)
    return f"{nfr.file_bytes / 1000:,.0f} ({nfr.samples:,}) / {size / 1000:,.0f} ({samples:,})"


def measure(bench: Bench) -> Table:
    nfr_columns = ["samples", "captures", "nfr, kB", "B a sample"]
    perf_columns = ["perf, kB", "B a sample", "ratio", "target", "verdict"]
    short_column = "short run, kB (samples): nfr / gperftools"
    table = Table("File size", ["program", *nfr_columns, *perf_columns, short_column])
    for program in bench.programs:
        try:
            samples, size = _record(bench, program)
        except UnavailableError as obstacle:
            table.add(program, table.skip(obstacle))
            continue
        table.add(
            program,
            f"{samples:,}",
            _captures(bench, table),
            f"{size / 1000:,.0f}",
            _bytes_a_sample(program, size / samples, table),
            *_against_perf(bench, program, samples, size, table),
            _against_gperftools(bench, program, table),
        )
    table.note(
        f"All sample at {trials.HERTZ} Hz. perf's bytes a sample are constant, so its size is scaled to nfr's"
        " samples from the short run. gperftools' files hold addresses, and no names or times."
    )
    return table
