"""What a reader sees and does on the pages."""

import json
import re
import shlex
from pathlib import Path
from typing import Any

from browser import Browser
from runners import Nfr

ROW = 18


def page_of(nfr: Nfr, command: str, file: Path, *options: object, ending: str = "html") -> Path:
    page = file.with_suffix(f".{command}.{ending}")
    result = nfr(command, "-o", page, *options, file)
    assert result.returncode == 0, result.stderr
    return page


def flame_point(browser: Browser, share: float, depth: int) -> tuple[float, float]:
    """At that share of the width, in the row that far from the root."""
    box = browser.bounds(".flame canvas")
    is_inverted = bool(browser.texts(".flame.inverted"))
    y = box["top"] + (depth + 0.5) * ROW if is_inverted else box["bottom"] - (depth + 0.5) * ROW
    return box["left"] + share * box["width"], y


def pointed(browser: Browser) -> str:
    """What stands below the flame graph."""
    return browser.texts(".flame + .status")[0]


def hovered(browser: Browser, share: float, depth: int) -> tuple[str, int, int]:
    """The name, total and self in the tip."""
    browser.hover(*flame_point(browser, share, depth))
    total, own = re.findall(
        r"(?:Total|Self) ([\d,]+) sample", " ".join(browser.texts(".tip:not([hidden]) div"))
    )
    return browser.texts(".tip b")[0], number(total), number(own)


def search(browser: Browser, query: str) -> str:
    browser.click(".search")
    browser.evaluate("document.activeElement.select()")
    browser.call("Input.insertText", text=query)
    return browser.texts(".matches")[0]


def number(text: str) -> int:
    return int(text.replace(",", ""))


def table(browser: Browser) -> list[tuple[str, int, int]]:
    """The name, self and total of each row."""
    amounts = [number(text) for text in browser.texts("td .amount")]
    return list(zip(browser.texts("td .link"), amounts[::2], amounts[1::2], strict=True))


def summary(browser: Browser) -> str:
    """What stands below the timeline."""
    return browser.texts(".timeline + .status")[0]


def printed_command(browser: Browser) -> list[str]:
    return shlex.split(browser.texts(".status code")[0])


def pasted(nfr: Nfr, browser: Browser) -> Any:
    """The answer of the command that the page prints."""
    result = nfr(*printed_command(browser)[1:], "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def drag_range(browser: Browser, start: float, end: float) -> None:
    """Between those shares of the timeline."""
    plot = browser.bounds(".charts .plot")
    browser.drag(plot["left"] + start * plot["width"], plot["top"] + 30, plot["left"] + end * plot["width"])


def go_back(browser: Browser) -> None:
    browser.evaluate("new Promise(done => { addEventListener('popstate', () => done()); history.back(); })")


def measure(browser: Browser) -> str:
    return browser.texts(".choice [aria-pressed=true]")[0]
