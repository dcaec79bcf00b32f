"""Runs the libFuzzer programs. Their corpora, logs and findings stay in BUILD/test/fuzz/NAME.work."""

import argparse
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "system"))

from small_chunks import chunk  # type: ignore[import]  # noqa: E402

_SETTINGS = """<configuration version="2.0"><event name="jdk.ExecutionSample">
<setting name="enabled" control="on">true</setting><setting name="period" control="rate">20 ms</setting>
</event><control><selection name="level" default="a"><option name="a">off</option>
<option name="max">max</option></selection>
<flag name="on">true</flag><text name="limit" contentType="timespan">1 s</text>
<condition name="rate" true="1 ms" false="9 ms">
<or><and><test name="level" operator="equal" value="max"/></and>
<not><test name="on" operator="equal" value="true"/></not></or></condition></control></configuration>"""
_OPTIONS = [
    "-XX:StartFlightRecording:name='a b',maxage=15m,maxsize=20m,filename=%p_%t,report-on-exit=types",
    "-XX:FlightRecorderOptions:stackdepth=64,maxchunksize=1m,memorysize=10m",
    "settings=profile delay=1s duration=2h disk=false method-profiling=max +jdk.CPULoad#period=1s",
    "2026-03-17T21:30:00.5+01:00",
]


_NAMES = HERE.parent / "programs/names"


def run_in(work: Path, *command: object) -> None:
    subprocess.run(list(map(str, command)), cwd=work, check=True)


def with_own_package(work: Path, compiler: list[str], packer: str) -> bytes:
    """A library with split units, into which the sections of their package have been put."""
    run_in(work, *compiler, "-O2", "-gsplit-dwarf", "-fPIC", "-c", "-o", "seed.o", _NAMES / "stir.c")
    run_in(work, *compiler, "-shared", "-nostdlib", "-Wl,-z,max-page-size=16", "-o", "seed.so", "seed.o")
    run_in(work, packer, "-o", "seed.dwp", "seed.dwo")
    (work / "seed.dwo").unlink()
    listing = subprocess.check_output(["readelf", "-SW", work / "seed.dwp"], text=True)
    for section in re.findall(r"\.debug_\S+", listing):
        run_in(work, "llvm-objcopy", f"--dump-section={section}=section", "seed.dwp")
        run_in(work, "llvm-objcopy", f"--add-section={section}=section", "seed.so")
    return (work / "seed.so").read_bytes()


def recording_of_stripped_code(nfr: Path, work: Path) -> bytes:
    run_in(work, "gcc", "-O2", "-g", "-o", "whole", _NAMES / "stir.c")
    run_in(work, "strip", "-o", "app", "whole")
    run_in(work, nfr, "record", "--wall", "-o", "seed.jfr", "--", "./app")
    (work / "whole").replace(work / "app")
    return (work / "seed.jfr").read_bytes()


def seeds(name: str, build: Path, nfr: Path, work: Path) -> list[bytes]:
    if name in ("reader", "pages"):
        command = [str(nfr), "record", "--wall", "-d", "200ms", "-o", str(work / "seed.jfr"), "--"]
        subprocess.run([*command, "sh", "-c", "i=0; while [ $((i+=1)) -lt 50000 ]; do :; done"], check=True)
        recordings = [(work / "seed.jfr").read_bytes(), chunk({"main;a": 2, "main;b;a": 1}) * 2]
        if name == "pages":
            recordings.append(b"main;libc`write;sys_write_[k] 20\r\n[truncated];a+0x10;b_[i] 3")
        # The size picks the command.
        return [recording + bytes(padding) for recording in recordings for padding in range(20)]
    if name in ("elf", "unwind"):
        return [file.read_bytes() for file in (build / "test/support/specimen").glob("*.so")]
    if name == "debug_file":
        return [
            with_own_package(work, ["gcc", "-gdwarf-4"], "dwp"),
            with_own_package(work, ["clang", "-gdwarf-5"], "llvm-dwp"),
        ]
    if name == "symbolize":
        return [
            recording_of_stripped_code(nfr, work),
            *(file.read_bytes() for file in HERE.parent.glob("released/*/*.jfr")),
        ]
    if name == "jit_dump":
        run_in(work, "gcc", "-O2", "-o", "app", _NAMES / "jit_dumper.c")
        run_in(work, "./app")
        return [file.read_bytes() for file in work.glob("jit-*.dump")]
    texts = {"settings": [_SETTINGS], "options": _OPTIONS}
    return [text.encode() for text in texts.get(name, [])]


def fuzz(name: str, build: Path, nfr: Path, seconds: int) -> bool:
    work = build / "test/fuzz" / f"{name}.work"
    (work / "corpus").mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds(name, build, nfr, work)):
        (work / "corpus" / f"seed-{number}").write_bytes(seed)
    options = [f"-max_total_time={seconds}", "-timeout=20", "-malloc_limit_mb=1024", "-print_final_stats=1"]
    with (work / "log").open("w") as log:
        status = subprocess.run([work.with_name(name), *options, "corpus"], cwd=work, stderr=log).returncode
    text = (work / "log").read_text(errors="replace")
    runs = re.findall(r"number_of_executed_units: (\d+)", text) or ["0"]
    print(
        f"{name}: {'clean' if status == 0 else f'FAILED, see {work}/log'}, {int(runs[0]):,} inputs",
        flush=True,
    )
    return status == 0


def main() -> int:
    names = sorted(file.stem for file in HERE.glob("*.cpp"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: {' '.join(names)}")
    parser.add_argument("--build", type=Path, required=True, metavar="DIR")
    parser.add_argument("--nfr", type=Path, required=True, metavar="FILE", help="records the reader's seed")
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--jobs", type=int, default=2)
    given = parser.parse_args()
    if unknown := set(given.names) - set(names):
        parser.error(f"there is no fuzzer '{unknown.pop()}'")
    with ThreadPoolExecutor(given.jobs) as pool:
        runs = [
            pool.submit(fuzz, x, given.build.resolve(), given.nfr.resolve(), given.seconds)
            for x in given.names or names
        ]
    return 0 if all(run.result() for run in runs) else 1


if __name__ == "__main__":
    sys.exit(main())
