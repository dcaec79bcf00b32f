"""What a reader sees and does on the pages."""

import re
from pathlib import Path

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
