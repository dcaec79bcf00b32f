"""Checks that src/share is free of platform code, and that the includes follow the layers and form no circle.

Usage: check_layers.py SOURCE_DIRECTORY
"""

import re
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path, PurePosixPath

# Stands for src/os, src/cpu and src/os_cpu.
PORT = "the port"


def read_layers() -> dict[str, list[str]]:
    lines = (Path(__file__).parents[1] / "layers.txt").read_text(encoding="utf-8").splitlines()
    rows = (line.partition(":") for line in lines if line and not line.startswith("#"))
    return {layer: used.split() for layer, _, used in rows}


USES = read_layers() | {PORT: ["runtime"]}

# The headers with a suffix that src/share may use. Listing these catches the systems not yet thought of.
PORTABLE_HEADER = re.compile(
    r"(CLI|capstone|curl|elfutils|fmt|libiberty|nlohmann|protozero|tsl)/.+"
    r"|(cxxabi|demangle|dwarf|gelf|libdeflate|libelf|libunwind|lzma|microhttpd|zlib|zstd)\.h|pugixml\.hpp"
    r"|(assert|ctype|errno|float|inttypes|limits|math|stdarg|stdbool|stddef|stdint|stdio|stdlib|string)\.h"
)
# Compilers name their platform with reserved identifiers. These few tell of the language instead.
LANGUAGE_MACRO = re.compile(r"__cplusplus|__cpp_\w+|__STDC\w+|__has_(cpp_attribute|feature)|__SANITIZE_\w+")
PLATFORM_MACRO = re.compile(r"_\w+|linux|unix|WIN(32|64)|BYTE_ORDER|TARGET_\w+|NFR_(OS|CPU|PORT)\w*")

COMMENT_OR_STRING = re.compile(r'//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"', re.DOTALL)
DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*(\w+)((?:.*\\\n)*.*)", re.MULTILINE)
INCLUDED = re.compile(r'\s*([<"])(.+?)[>"]')
CODE_SUFFIXES = {".c", ".cpp", ".h", ".hpp"}


def allowed_layers(layer: str) -> set[str]:
    return {layer}.union(*(allowed_layers(used) for used in USES[layer]))


def shared_layer(path: PurePosixPath) -> str | None:
    """`path` is relative to src/share."""
    holders = [layer for layer in USES if path.is_relative_to(layer)]
    return max(holders, key=len) if holders else None


def header_layer(source: Path, header: str) -> str | None:
    path = PurePosixPath(header)
    if ".." in path.parts:
        return None
    is_of_port = any((source / top / path).is_file() for top in ("os", "cpu"))
    return PORT if is_of_port else shared_layer(path)


def include_problem(source: Path, layer: str, text: str) -> str | None:
    included = INCLUDED.match(text)
    if included is None:
        return "an include must name its header, not a macro"
    bracket, header = included.groups()
    # The public headers are installed side by side.
    used = header_layer(source, f"include/{header}" if layer == "include" and bracket == '"' else header)
    if used is not None:
        return None if used in allowed_layers(layer) else f"{layer} may not use {used} ({header})"
    if bracket == '"':
        return f'"{header}" is not relative to src/share, src/os or src/cpu'
    is_standard = re.fullmatch(r"[a-z_]+", header) is not None
    if layer == PORT or is_standard or PORTABLE_HEADER.fullmatch(header):
        return None
    return f"<{header}> is a system header; use it in the port, behind an interface in runtime"


def conditional_problem(text: str) -> str | None:
    for name in re.findall(r"\b[A-Za-z_]\w*", text):
        if PLATFORM_MACRO.fullmatch(name) and not LANGUAGE_MACRO.fullmatch(name):
            return f"{name} makes a platform conditional; the build picks platform code by directory"
    return None


def directives(code: str) -> Iterator[tuple[int, str, str]]:
    """The line, the name and the rest of each preprocessor directive."""
    code = COMMENT_OR_STRING.sub(lambda m: m[0] if m[0][0] == '"' else "\n" * m[0].count("\n"), code)
    for directive in DIRECTIVE.finditer(code):
        yield code.count("\n", 0, directive.start()) + 1, directive[1], directive[2]


def file_problems(source: Path, file: Path) -> Iterator[str]:
    top, *rest = file.relative_to(source).parts
    layer = PORT if top in ("os", "cpu", "os_cpu") else shared_layer(PurePosixPath(*rest))
    if layer is None:
        yield f"{file}:1: this directory is in no layer; add it to make/layers.txt"
        return
    for line, name, text in directives(file.read_text(encoding="utf-8")):
        problem = None
        if name == "include":
            problem = include_problem(source, layer, text)
        elif layer != PORT and name.startswith(("if", "elif")):
            problem = conditional_problem(text)
        if problem is not None:
            yield f"{file}:{line}: {problem}"


def include_circle(source: Path, files: list[Path]) -> Iterator[str]:
    includes = {}
    for file in files:
        headers = re.findall(r'^#include "(.+)"', file.read_text(encoding="utf-8"), re.MULTILINE)
        includes[file] = [source / top / header for header in headers for top in ("share", "os")]
    try:
        TopologicalSorter(includes).prepare()
    except CycleError as error:
        circle = error.args[1]
        yield f"{circle[0]}:1: a circle of includes: {', '.join(file.name for file in circle)}"


def main(arguments: list[str]) -> int:
    if len(arguments) != 1 or not (Path(arguments[0]) / "share").is_dir():
        print("usage: check_layers.py SOURCE_DIRECTORY, the directory that holds share/", file=sys.stderr)
        return 2
    source = Path(arguments[0])
    files = sorted(file for file in source.rglob("*") if file.suffix in CODE_SUFFIXES)
    problems = [problem for file in files for problem in file_problems(source, file)]
    problems += include_circle(source, files)
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
