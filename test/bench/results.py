"""Tables of figures, and their verdicts."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field


class UnavailableError(Exception):
    """A peer or a program is missing or denied. The message says why."""


@dataclass
class Table:
    title: str
    columns: list[str]
    rows: list[list[str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    misses: int = 0
    skips: int = 0

    def add(self, *cells: str) -> None:
        self.rows.append([*cells, *[""] * (len(self.columns) - len(cells))])

    def judge(self, holds: bool) -> str:
        self.misses += not holds
        return "holds" if holds else "**misses**"

    def skip(self, reason: object) -> str:
        self.skips += 1
        self.note(f"Skipped: {reason}.")
        return "skipped"

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def markdown(self) -> str:
        lines = [f"| {' | '.join(row)} |" for row in (self.columns, *self.rows)]
        lines.insert(1, "|---" * len(self.columns) + "|")
        return "\n\n".join([f"### {self.title}", "\n".join(lines), *self.notes]) + "\n"


def fraction(part: float, whole: float) -> str:
    ratio = whole / part
    return f"1/{ratio:.0f}" if ratio >= 100 else f"1/{ratio:.1f}"


def spread(values: Sequence[float], form: str = ".1f") -> str:
    """The median, and the range of the runs."""
    middle = format(statistics.median(values), form)
    return middle if len(values) == 1 else f"{middle} ({min(values):{form}}–{max(values):{form}})"
