"""Debian's Python and Ruby under a port's real kernel: a known split must come out, launched and attached."""

import tempfile
from collections import Counter
from pathlib import Path

import real_kernel
from make import sysroot
from make.platforms import Platform
from port_under_test import Port, last_words

_PACKAGES = ["python3.11-minimal", "libpython3.11-minimal", "ruby3.1", "libruby3.1"]
_LIBRARIES = ["libexpat1", "zlib1g", "libgmp10", "libcrypt1"]


def suits(platform: Platform) -> bool:
    return platform.target.cpu == "aarch64"


def _judge(port: Port, run: str) -> tuple[str, bool]:
    if not (port.scratch / f"{run}.jfr").exists():
        return f"{run} has no recording: {last_words((port.scratch / f'{run}.log').read_text())}", False
    leaves: Counter[str] = Counter()
    for sample in port.samples(f"{run}.jfr"):
        names = [name.removeprefix("Object#") for name in sample.functions]
        if "compare" in names and not sample.truncated:
            leaves.update(name for name in ("quick", "slow") if name in names[names.index("compare") :])
    share = leaves["slow"] / max(leaves.total(), 1)
    return f"{run} {share:.1%} of {leaves.total()}", leaves.total() > 1000 and abs(share - 0.75) < 0.03


def check(port: Port, platform: Platform) -> tuple[str, list[str]]:
    """What it has shown, and the problems."""
    with tempfile.TemporaryDirectory() as tree:
        sysroot.unpack(platform.debian, _PACKAGES + _LIBRARIES, Path(tree))
        programs = real_kernel.nfr_in_guest(port)
        programs["lib/libm.so.6"] = Path("/usr", platform.triple, "lib/libm.so.6")
        script = Path(__file__).with_suffix(".sh")
        real_kernel.guest_of(platform).run(script, programs, port.scratch, real_kernel.OWN_CLOCK, Path(tree))
    runs = [f"{name}.{how}" for name in ("python3.11", "ruby3.1") for how in ("launched", "attached")]
    verdicts = [_judge(port, run) for run in runs]
    problems = [f"the slow function should have 75%: {text}" for text, is_right in verdicts if not is_right]
    return "; ".join(text for text, _ in verdicts), problems
