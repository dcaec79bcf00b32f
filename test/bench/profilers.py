"""How each profiler is started, and how its samples are counted."""

import ctypes.util
import functools
import re
import shutil
import struct
import subprocess
import tempfile
from pathlib import Path

from bench import Bench, Command, run
from results import UnavailableError

_PERF_RECORD_SAMPLE = 9


def nfr_record(bench: Bench, output: Path, hertz: int) -> Command:
    return [bench.nfr, "record", "-o", output, "-i", f"{1_000_000 // hertz}us", "--"]


def nfr_record_with(bench: Bench, source: str, output: Path, hertz: int) -> Command:
    command = [*nfr_record(bench, output, hertz)[:-1], "--source", source, "--"]
    probe = subprocess.run([*command, "true"], capture_output=True, text=True)
    if probe.returncode != 0:
        raise UnavailableError(" ".join(probe.stderr.split()))
    return command


def nfr_samples(messages: str) -> int:
    """The count in the last line of `nfr record`. Losing samples must not pass for saving time or bytes."""
    found = re.search(r"([\d,]+) samples?\b.*?([\d,]+) lost", messages)
    if found is None or found[2] != "0":
        raise RuntimeError(f"nfr did not record every sample:\n{messages[-2000:]}")
    return int(found[1].replace(",", ""))


def _perf_record(output: Path, hertz: int, stacks: str = "dwarf") -> Command:
    # Collecting build ids and BPF events is work that collapsed stacks do not need.
    cheapest = ["--no-buildid", "--no-buildid-cache", "--no-bpf-event"]
    sampling = ["-e", "cpu-clock", "-F", str(hertz), "--call-graph", stacks, "-k", "monotonic"]
    return ["perf", "record", *cheapest, *sampling, "-o", output, "--"]


@functools.cache
def _perf_obstacle() -> str | None:
    if shutil.which("perf") is None:
        return "perf is not installed"
    with tempfile.TemporaryDirectory() as directory:
        command = [*_perf_record(Path(directory, "probe"), 250), "true"]
        result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    return f"perf record fails: {' '.join(result.stderr.split())[:160]}" if result.returncode else None


def perf_record(output: Path, hertz: int, stacks: str = "dwarf") -> Command:
    if obstacle := _perf_obstacle():
        raise UnavailableError(obstacle)
    output.unlink(missing_ok=True)
    return _perf_record(output, hertz, stacks)


def perf_script(data: Path) -> Command:
    """Function names only: inlined frames would start an addr2line for each module."""
    return ["perf", "script", "-i", data, "-F", "ip,sym", "--no-inline"]


def perf_sample_times(data: Path) -> list[int]:
    """Nanoseconds on the monotonic clock."""
    text = run(["perf", "script", "-i", data, "-F", "time", "--ns", "--hide-call-graph"]).stdout
    return [int(whole + part) for whole, part in re.findall(r"(\d+)\.(\d{9}):", text)]


def perf_sample_sizes(data: Path) -> list[int]:
    """The bytes of each sample record, without the file's header and its other records."""
    content = data.read_bytes()
    offset, length = struct.unpack_from("=QQ", content, 40)
    end = offset + length
    sizes = []
    while offset < end:
        kind, _, size = struct.unpack_from("=IHH", content, offset)
        if kind == _PERF_RECORD_SAMPLE:
            sizes.append(size)
        offset += size
    return sizes


def gperftools_record(directory: Path, hertz: int) -> Command:
    """Each process writes a file of its own into `directory`, which is emptied."""
    library = ctypes.util.find_library("profiler")
    if library is None:
        raise UnavailableError("gperftools' libprofiler is not installed")
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir()
    settings = [f"CPUPROFILE={directory / 'profile'}", f"CPUPROFILE_FREQUENCY={hertz}"]
    return ["env", f"LD_PRELOAD={library}", *settings]


def gperftools_samples(directory: Path) -> int:
    """Counted in the files, since some programs close the stream on which gperftools reports."""
    samples = 0
    for file in directory.iterdir():
        content = file.read_bytes()
        words = memoryview(content[: len(content) // 8 * 8]).cast("L")
        # After a header of five words, each stack is a count, a depth and addresses. A count of 0 ends them.
        at = 5
        while at + 1 < len(words) and words[at] != 0:
            samples += words[at]
            at += 2 + words[at + 1]
    return samples


def async_profiler_record(bench: Bench, directory: Path, hertz: int) -> Command:
    """On the CPU timers that nfr's agent uses too. Each process writes a file into `directory`."""
    if bench.async_profiler is None:
        raise UnavailableError("no build of async-profiler was named")
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir()
    options = f"start,quiet,event=ctimer,interval={10**9 // hertz},cstack=dwarf,collapsed,file={directory}/%p"
    return ["env", f"LD_PRELOAD={bench.async_profiler}", f"ASPROF_COMMAND={options}"]


def async_profiler_samples(directory: Path) -> int:
    lines = (line for file in directory.iterdir() for line in file.read_text(errors="replace").splitlines())
    return sum(int(line.rpartition(" ")[2]) for line in lines)
