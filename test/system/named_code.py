"""Building programs whose names are under test, and asking llvm-symbolizer what those should be."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from recorded import SOURCES, record

NAMES = SOURCES / "names"


def run_in(directory, *command):
    if shutil.which(command[0]) is None:
        pytest.skip(f"{command[0]} is not installed")
    return subprocess.check_output(list(map(str, command)), text=True, cwd=directory)


def recorded_app(nfr, directory, *options):
    return record(nfr, directory, "-i", "1ms", *options, "--", "./app", cwd=directory)


def share_ending_in(recorded, *frames):
    matching = (count for stack, count in recorded.stacks.items() if stack[-len(frames) :] == frames)
    return sum(matching) / recorded.samples


def build_id_of(file):
    return re.search(r"Build ID: (\w+)", run_in(".", "readelf", "-n", file))[1]


def strip_app(directory):
    """Keeps the whole program in the folder debug."""
    (directory / "debug").mkdir(exist_ok=True)
    shutil.copy(directory / "app", directory / "debug")
    run_in(directory, "llvm-strip", "app")


def pprof_locations(nfr, file, module, symbolize="none", **options):
    """By address in the module's file: the function, file and line of each frame there, innermost first."""
    profile = Path(f"{file}.pb.gz")
    assert nfr("export", "--format", "pprof", "-o", profile, file).returncode == 0
    run_in(".", "go", "version")
    raw = nfr.run(
        "go", "tool", "pprof", "-raw", f"-symbolize={symbolize}", profile, timeout=300, **options
    ).stdout
    locations, mappings = raw.split("\nLocations\n")[1].split("Mappings\n")
    mapping, start = re.search(rf"^(\d+): (\w+)\S+ \S*/{module} ", mappings, re.MULTILINE).groups()
    printed = json.loads(nfr("print", "--json", "--events", "CodeSegment", file).stdout)["recording"][
        "events"
    ]
    segment = next(event["values"] for event in printed if event["values"]["address"] == int(start, 16))
    bias = segment["address"] - segment["addressInFile"]
    found = {}
    for address, number, lines in re.findall(
        r"^ *\d+: (0x\w+) M=(\d+) (.*\n(?: {8,}.*\n)*)", locations, re.MULTILINE
    ):
        if number == mapping:
            frames = re.findall(r"^ *(.*?) (\S*?):(\d+)(?::\d+)? s=\d+", lines, re.MULTILINE)
            found[int(address, 16) - bias] = [(name, path, int(line)) for name, path, line in frames]
    return found


def differences_from_llvm(locations, binary):
    """The addresses at which llvm-symbolizer has other frames."""
    command = [
        "llvm-symbolizer",
        "--output-style=JSON",
        "--functions=short",
        f"--obj={binary}",
        *map(hex, locations),
    ]
    differences = {}
    for answer in json.loads(run_in(".", *command)):
        ours = locations[int(answer["Address"], 16)]
        theirs = [(frame["FunctionName"], frame["FileName"], frame["Line"]) for frame in answer["Symbol"]]
        # It has a short name only for code that has debug data.
        if theirs[-1][0] and (len(ours) != len(theirs) or not all(map(_is_same_frame, ours, theirs))):
            differences[answer["Address"]] = (ours, theirs)
    return differences


def _is_same_frame(ours, theirs):
    """Demanglers write template arguments and closures differently, so the function's own word counts."""
    word = re.match(r"\{?(~?\w*)", theirs[0])[1]
    return (
        word in ours[0]
        and ours[2] == theirs[2]
        and (ours[2] == 0 or Path(ours[1]).name == Path(theirs[1]).name)
    )
