"""Lays out a new port on the stubs, and enters it in the table. doc/porting.md has the steps that follow."""

import argparse
import json
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT))

from make.platforms import TABLE, Platform, read_table  # noqa: E402
from make.target import Target  # noqa: E402

_RUNTIME = ROOT / "src/share/runtime"
_LINUX = ROOT / "src/os/linux"


def stub(name: str) -> Path:
    return next(_RUNTIME.glob(f"*/{name}.cpp"))


def stubs_for(platform: Platform) -> list[tuple[Path, Path]]:
    """The stubs that a port replaces first, each with its place. None hides a file that the port has."""
    os, cpu = platform.target.os, platform.target.cpu
    of_os = (
        "clock",
        "machine",
        "cpu_topology",
        "cpu_performance",
        "launcher",
        "crash_protection",
        "self_test",
    )
    cpu_model = _LINUX / "cpu_model.cpp" if os == "linux" else stub("cpu_information")
    wanted = {
        f"os/{os}": [stub(name) for name in of_os],
        f"cpu/{cpu}": [stub("cpu_abi"), stub("call_site")],
        f"os_cpu/{os}_{cpu}": [stub("top_frame"), cpu_model],
    }
    files = (
        file for name in platform.port_directories(ROOT) for file in (ROOT / "src" / name).rglob("*.cpp")
    )
    working = {file.name for file in files if file != cpu_model}
    return [
        (file, ROOT / "src" / directory / file.name)
        for directory, stubs in wanted.items()
        for file in stubs
        if file.name not in working
    ]


def system_entry(target: Target, options: argparse.Namespace) -> str:
    return f'\n[systems.{target.os}]\nname = "{options.name or target.os}"\nfamily = "{options.family}"\n'


def table_entry(target: Target, options: argparse.Namespace) -> str:
    lines = [f"[platforms.{target}]"]
    relatives = [
        platform for platform in read_table().platforms.values() if platform.target.cpu == target.cpu
    ]
    if shared := sorted({name for each in relatives for name in each.directories if name.startswith("cpu/")}):
        lines.append(f"directories = {json.dumps(shared)}")
    lines += [f'{key} = "{value}"' for key in ("triple", "zig", "debian") if (value := getattr(options, key))]
    if options.qemu:
        lines += [
            'packages = ["qemu-user"]',
            f'runner = ["qemu-{options.qemu}", "-L", "/usr/{{triple}}", "-E", '
            '"LD_LIBRARY_PATH=/usr/{triple}/lib:{libraries}"]',
            'not_run.wall = "under qemu-user, /proc shows the emulator\'s stacks"',
            'not_run.events = "under qemu-user, /proc does not show the program\'s code"',
        ]
    elif target != Target.this_machine():
        lines.append("links_only = true")
    if not target.cpu.startswith("x86"):
        lines.append('lacks.capstone = "`nfr annotate` does not list this CPU\'s instructions"')
        lines.append('lacks.libunwind = "the walker reads this CPU\'s signal frames itself"')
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
    table = read_table()
    parser.add_argument(
        "--family", choices=table.families, help="of a new OS: whose shared code it builds on"
    )
    parser.add_argument("--name", help="of a new OS: what `uname -s` prints there")
    options = parser.parse_args()
    target = Target.parse(options.target) or parser.error(
        f"'{options.target}' is not OS-CPU, such as linux-mips64"
    )
    if target in table.platforms:
        parser.error(f"{target} is in {TABLE.relative_to(ROOT)} already")
    if target != Target.this_machine() and not (options.triple or options.zig):
        parser.error(f"{target} is not this machine, so it needs --triple or --zig")
    is_new_system = target.os not in table.systems
    if is_new_system and not options.family:
        parser.error(f"{target.os} is a new system, so it needs --family: one of {', '.join(table.families)}")
    entries = system_entry(target, options) * is_new_system + table_entry(target, options)
    with TABLE.open("a") as file:
        file.write(entries)
    for source, place in stubs_for(read_table().platform(target)):
        place.parent.mkdir(parents=True, exist_ok=True)
        place.write_text(source.read_text())
        print(place.relative_to(ROOT))
    print(f"{TABLE.relative_to(ROOT)}\nNow run: make test-ports TARGET={target} INSTALL=yes")
    return 0


if __name__ == "__main__":
    sys.exit(main())
