"""Lays out a new port on the stubs, and enters it in the table. doc/porting.md has the steps that follow."""

import argparse
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT))

from make.platforms import TABLE, read_table  # noqa: E402
from make.target import Target  # noqa: E402

_RUNTIME = ROOT / "src/share/runtime"
_LINUX = ROOT / "src/os/linux"


def stub(name: str) -> Path:
    return next(_RUNTIME.glob(f"*/{name}.cpp"))


def stubs_for(target: Target) -> dict[Path, list[Path]]:
    """By directory, the stubs that a port replaces first. A directory that exists is another port's."""
    of_os = [
        "clock",
        "cpu_performance",
        "cpu_topology",
        "crash_protection",
        "launcher",
        "machine",
        "self_test",
    ]
    cpu_model = _LINUX / "cpu_model.cpp" if target.os == "linux" else stub("cpu_information")
    stubs = {
        ROOT / f"src/os/{target.os}": [stub(name) for name in of_os],
        ROOT / f"src/cpu/{target.cpu}": [stub("cpu_abi"), stub("call_site")],
        ROOT / f"src/os_cpu/{target.os}_{target.cpu}": [stub("top_frame"), cpu_model],
    }
    return {directory: files for directory, files in stubs.items() if not directory.exists()}


def table_entry(target: Target, options: argparse.Namespace) -> str:
    lines = [f"[platforms.{target}]"]
    lines += [f'{key} = "{value}"' for key in ("triple", "zig", "debian") if (value := getattr(options, key))]
    if options.qemu:
        lines += [
            'packages = ["qemu-user"]',
            f'runner = ["qemu-{options.qemu}", "-L", "/usr/{{triple}}", "-E", '
            '"LD_LIBRARY_PATH=/usr/{triple}/lib:{libraries}"]',
            'not_run.wall = "under qemu-user, /proc shows the emulator\'s stacks"',
        ]
    if not target.cpu.startswith("x86"):
        lines.append('lacks.capstone = "this CPU\'s calls are decoded without it"')
        lines.append('lacks.libunwind = "the walker has not been fitted to it on this CPU"')
    # What every CPU has from a system that is ported already.
    inherited = '"cpu-performance", "machine", "crash-protection"' if target.os == "linux" else ""
    return "\n" + "\n".join([*lines, f"claims = [{inherited}]"]) + "\n"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", metavar="OS-CPU")
    parser.add_argument(
        "--triple", help="the prefix of its GNU cross compiler, such as mips64el-linux-gnuabi64"
    )
    parser.add_argument("--zig", metavar="TARGET", help="or zig's name for it")
    parser.add_argument(
        "--debian", metavar="ARCH", help="its architecture in Debian, for the features' libraries"
    )
    parser.add_argument("--qemu", metavar="CPU", help="run its programs with qemu-CPU")
    options = parser.parse_args()
    target = Target.parse(options.target) or parser.error(
        f"'{options.target}' is not OS-CPU, such as linux-mips64"
    )
    if target in read_table().platforms:
        parser.error(f"{target} is in {TABLE.relative_to(ROOT)} already")
    if target != Target.this_machine() and not (options.triple or options.zig):
        parser.error(f"{target} is not this machine, so it needs --triple or --zig")
    for directory, files in stubs_for(target).items():
        directory.mkdir(parents=True)
        for file in files:
            (directory / file.name).write_text(file.read_text())
            print((directory / file.name).relative_to(ROOT))
    with TABLE.open("a") as table:
        table.write(table_entry(target, options))
    print(f"{TABLE.relative_to(ROOT)}\nNow run: make test-ports TARGET={target} INSTALL=yes")
    return 0


if __name__ == "__main__":
    sys.exit(main())
