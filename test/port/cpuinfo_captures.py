"""A port's parser of /proc/cpuinfo, on the text of real kernels.

cpuinfo/CPU/NAME.txt is a capture, byte for byte. NAME.expected says on its first line where it came from,
and then what parse_cpuinfo must print.
"""

from pathlib import Path

from make.target import Target
from port_under_test import Port, expect

_CAPTURES = Path(__file__).with_name("cpuinfo")


def check(port: Port, target: Target) -> list[str]:
    """What it has shown, in words. Nothing for a port that asks the CPU directly."""
    if target.os != "linux":
        return []

    def parse(file: Path) -> str:
        return port.run([*port.program("parse_cpuinfo"), str(file)])[0]

    shown = []
    captures = sorted((_CAPTURES / target.cpu).glob("*.txt"))
    for capture in captures:
        _origin, expected = capture.with_suffix(".expected").read_text().split("\n", 1)
        found = parse(capture)
        expect(found == expected, f"{capture.name} is read as {found!r}, not {expected!r}")
    if captures:
        shown.append(f"it reads the captures {', '.join(capture.stem for capture in captures)}")
    if Target.this_machine().cpu.startswith("x86"):
        # A copy, because a newer qemu-user makes up that file.
        foreign = port.scratch / "cpuinfo"
        foreign.write_bytes(Path("/proc/cpuinfo").read_bytes())
        found = parse(foreign)
        expect(found in ("", "not implemented\n"), f"this machine's x86 text is read as {found!r}")
    return shown
