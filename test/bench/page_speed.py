"""The size and the speed of a large report, and what a flame graph costs beside JDK 25's `jfr`."""

import random
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from bench import Bench, run, shared_module
from reader_speed import cost, large_recordings
from results import Table, fraction

SAMPLES, THREADS = 10**6, 200
# In seconds, from the event to the next frame.
_LONGEST_REDRAW = 0.2


def large_recording(bench: Bench, stacks: int) -> Path:
    """Each thread samples evenly from stacks that branch off earlier ones, 10 to 60 frames deep."""
    made = shared_module("made_up").MadeUp(seconds=600)
    generator = random.Random(1)
    paths = [["main"]]
    while len(paths) < stacks:
        stem = generator.choice(paths)
        callees = [generator.randrange(20000) for _ in range(generator.randint(10, 20))]
        paths.append(
            stem[: generator.randint(1, 40)] + [f"lib{x % 9}.so|service::Part{x}::work" for x in callees]
        )
    keys = [made.stack(path) for path in paths]
    threads = [made.thread(f"worker-{number}", 1000 + number) for number in range(THREADS)]
    for number in range(SAMPLES):
        made.event(
            "jdk.ExecutionSample", 600 * number / SAMPLES, generator.choice(threads), generator.choice(keys)
        )
    return Path(made.write(bench.scratch / "million.jfr"))


def redraws(browser: Any) -> dict[str, float]:
    pages = shared_module("pages")
    plot = browser.bounds(".charts .plot")

    def timed(action: Any, *arguments: Any) -> float:
        start = time.monotonic()
        action(*arguments)
        browser.evaluate("new Promise(requestAnimationFrame)")
        return time.monotonic() - start

    def click_by_script(selector: str) -> float:
        return timed(browser.evaluate, f"document.querySelector({selector!r}).click()")

    def drag(step: int) -> float:
        # A drag redraws when the mouse moves, and again when it is let go.
        return timed(browser.drag, plot["left"] + 5 * step, plot["top"] + 30, plot["right"] - 5 * step) / 2

    actions: dict[str, Callable[[int], float]] = {
        "range": drag,
        "thread": lambda _: click_by_script(".lanes input"),
        "search": lambda step: timed(pages.search, browser, f"Part{step}"),
        "invert": lambda _: click_by_script(".search + button"),
    }
    return {name: statistics.median(action(step) for step in range(1, 7)) for name, action in actions.items()}


def measure_report(bench: Bench) -> Table:
    table = Table(
        f"A report of {SAMPLES:,} samples and {THREADS} threads",
        ["stacks", "size", "load", "redraws", "verdict"],
    )
    chromium = shared_module("browser")
    if chromium.find_chromium() is None:
        table.add(table.skip("Chromium is not installed"))
        return table
    for stacks in (20_000,) if bench.quick else (20_000, 300_000):
        page = bench.scratch / "million.html"
        run([bench.nfr, "report", "-o", page, large_recording(bench, stacks)])
        with chromium.started_browser(chromium.find_chromium()) as browser:
            start = time.monotonic()
            browser.open(page)
            load = time.monotonic() - start
            times = redraws(browser)
        megabytes = page.stat().st_size / 1e6
        table.add(
            f"{stacks:,}",
            f"{megabytes:.1f} MB (< 15)",
            f"{load:.2f} s",
            ", ".join(f"{name} {1000 * seconds:.0f} ms" for name, seconds in times.items()),
            table.judge(megabytes < 15 and max(times.values()) <= _LONGEST_REDRAW and not browser.problems),
        )
    return table


def measure_flame(bench: Bench) -> Table:
    table = Table("A flame graph", ["recording", "nfr flame", "jfr view hot-methods", "CPU", "verdict"])
    jdk = shared_module("make.conda_tools").find_jdk(25)
    if jdk is None:
        table.add(table.skip("JDK 25 is not installed"))
        return table
    for name, file in large_recordings(bench, jdk).items():
        ours = cost(bench, [bench.nfr, "flame", "-o", "-", file], 5)
        theirs = cost(bench, [jdk / "bin/jfr", "view", "hot-methods", file], 3)
        verdict = table.judge(ours.seconds <= theirs.seconds / 10)
        table.add(name, str(ours), str(theirs), f"{fraction(ours.seconds, theirs.seconds)} (≤ 1/10)", verdict)
    return table
