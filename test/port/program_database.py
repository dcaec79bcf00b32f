"""Names from a PDB file, for a program that clang and lld-link build as Microsoft's tools would."""

import os
import re
import shutil
from collections import Counter
from pathlib import Path
from typing import Any

from port_under_test import Port, expect, last_words

_SOURCE = Path(__file__).with_name("with_database.cpp")
_INLINED = ("mix", "weigh")

# A function, its line, and whether it is inlined.
_Frame = tuple[str, int, bool]


def _build(port: Port, name: str, optimization: str) -> None:
    (port.scratch / "kernel32.def").write_text("LIBRARY kernel32\nEXPORTS\nExitProcess\nGetProcessTimes\n")
    port.run(["lld-link", "/machine:x64", "/def:kernel32.def", "/out:kernel32.lib"])
    options = ["--target=x86_64-pc-windows-msvc", "-g", "-gcodeview", "-fno-exceptions", optimization]
    port.run(["clang", *options, "-c", str(_SOURCE), "-o", "till.obj"])
    options = ["/debug", "/pdbaltpath:till.pdb", "/entry:start", "/subsystem:console", "/nodefaultlib"]
    port.run(["lld-link", *options, f"/out:{name}.exe", "till.obj", "kernel32.lib"])


def _frame(frame: dict[str, Any]) -> _Frame:
    """Wine's dbghelp leaves out the scope of an inlined function."""
    name, is_inlined = frame["method"]["name"], frame["type"] == "Inlined"
    return name.removeprefix("shop::") if is_inlined else name, frame["lineNumber"], is_inlined


def _record(port: Port, *options: str) -> tuple[Counter[tuple[_Frame, ...]], str]:
    """The stacks, leaf first, and nfr's messages."""
    _, messages = port.run(port.nfr("record", *options, "-o", "till.jfr", "--", "./till.exe"))
    stacks = Counter(
        tuple(map(_frame, event["stackTrace"]["frames"]))
        for event in port.events("till.jfr", "jdk.ExecutionSample")
    )
    expect(stacks.total() >= 10, f"the program with a PDB file has only {stacks.total()} samples")
    return stacks, messages


def check(port: Port) -> str:
    """What it has shown, in words."""
    if not (shutil.which("clang") and shutil.which("lld-link")):
        return "PDB files are not tried, for want of clang and lld-link"
    lines = enumerate(_SOURCE.read_text().splitlines(), 1)
    wanted = tuple(
        (mark[1], number, mark[1] in _INLINED)
        for number, line in lines
        if (mark := re.search(r"  // in (\S+)$", line))
    )
    _build(port, "till", "-O2")
    (port.scratch / "symbols").mkdir()
    (port.scratch / "till.pdb").rename(port.scratch / "symbols/till.pdb")
    _build(port, "other", "-O0")
    (port.scratch / "other.pdb").rename(port.scratch / "till.pdb")

    stacks, messages = _record(port)
    named = {name for stack in stacks for name, _, _ in stack} & {name for name, _, _ in wanted}
    expect(not named, f"the PDB file of another build gives the names {named}")
    expect("till.pdb is not used" in messages, f"nothing is said of another build's: {last_words(messages)}")

    stacks, _ = _record(port, "--debug-dir", "symbols")
    right = sum(count for stack, count in stacks.items() if stack[: len(wanted)] == wanted)
    expect(
        right >= 0.9 * stacks.total(), f"with a PDB file the stacks are {stacks.most_common(2)}, not {wanted}"
    )

    os.truncate(port.scratch / "symbols/till.pdb", 20000)
    _, messages = _record(port, "--debug-dir", "symbols")
    expect("it is cut short" in messages, f"nothing is said of a cut one: {last_words(messages)}")
    return "a PDB file gives names, lines and inlined frames, and a stale or cut one is refused"
