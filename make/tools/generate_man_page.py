"""Fills in the man page from what a built nfr gives as its help, so that the two cannot differ.

Usage: generate_man_page.py TEMPLATE OUTPUT VERSION [NFR]
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path


def _escaped(text: str) -> str:
    return "\\&" + text.replace("\\", "\\e").replace("-", "\\-").replace("'", "\\(aq").replace("`", "\\(ga")


def _paragraph(lines: list[str]) -> Iterator[str]:
    entries = [re.fullmatch(r"  (\S.*?)  +(\S.*)", line) for line in lines[1:]]
    yield ".PP"
    if lines[0] == "Views:":
        yield _escaped("Views: " + ", ".join(" ".join(lines[1:]).split()))
    elif lines[0].endswith(":") and all(entries):
        yield _escaped(lines[0])
        for entry in entries:
            if entry is not None and entry[1] != "-h,--help":
                yield from (".TP", f"\\fB{_escaped(entry[1])}\\fR", _escaped(entry[2]))
    else:
        yield "\n.br\n".join(_escaped(line.strip()) for line in lines)


def _commands(nfr: str) -> Iterator[str]:
    def ask(*words: str) -> str:
        return subprocess.run([nfr, *words], capture_output=True, text=True, check=True).stdout

    topics = [line.split("\t")[0] for line in ask("--complete", "help", "").splitlines()]
    if ask("--complete", "-XX:"):
        topics.append("-XX:StartFlightRecording")
    for topic in topics:
        yield f".SS {_escaped(topic)}"
        for paragraph in ask("help", topic).removeprefix(f"{topic}\n").strip().split("\n\n"):
            yield from _paragraph(paragraph.splitlines())


def main(template: str, output: str, version: str, nfr: str = "") -> None:
    # A program for another machine cannot be asked.
    commands = "\n".join(_commands(nfr)) if nfr else "\\fBnfr help\\fR lists them, and their options."
    text = Path(template).read_text().replace("@VERSION@", version)
    Path(output).write_text(text.replace("@COMMANDS@", commands))


if __name__ == "__main__":
    main(*sys.argv[1:])
