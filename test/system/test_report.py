"""`nfr report` in a browser, held against `nfr view`."""

import sys
from pathlib import Path

import pytest

from made_up import MadeUp
from pages import hovered, number, page_of, printed_command, search, table
from recorded import program, record
from recordings import hot_methods


@pytest.fixture(scope="module")
def file(nfr, build, tmp_path_factory):
    script = '"$1" 0.8 & "$2" -c "sum(range(10**7))"; wait'
    command = ["sh", "-c", script, "sh", program(build, "split"), sys.executable]
    return record(nfr, tmp_path_factory.mktemp("report"), "-i", "4ms", "--wall", "--", *command).file


def check_against_view(nfr, browser, file, *options):
    view = hot_methods(nfr, file, *options)
    assert view["samples"] > 0
    assert number(browser.texts(".timeline + .status")[0].split()[0]) == view["samples"]
    assert hovered(browser, 0.5, 0)[1] == view["samples"]
    while browser.texts(".table + button:not([hidden])"):
        browser.click("button", "Show more")
    assert sorted(table(browser)) == sorted(
        (row["function"], row["self"], row["total"]) for row in view["rows"]
    )
    return view


def filters(browser):
    return printed_command(browser)[3:-1]


def test_a_range_and_threads_redraw_what_the_view_shows(nfr, browser, file):
    browser.open(page_of(nfr, "report", file))
    whole = check_against_view(nfr, browser, file)
    sixty = next(row["total"] for row in whole["rows"] if row["function"] == "sixty")
    assert f": {sixty} samples" in search(browser, "sixty")
    assert [row[0] for row in table(browser)] == ["sixty"]
    browser.click("td .link", "sixty")
    browser.click("td .link", "sixty")

    plot = browser.bounds(".lanes .plot")
    browser.drag(plot["left"] + 0.7 * plot["width"], plot["top"] + 5, plot["left"] + 0.2 * plot["width"])
    assert filters(browser)[::2] == ["--begin", "--end"]
    assert check_against_view(nfr, browser, file, *filters(browser))["samples"] < whole["samples"]

    browser.click(".lanes label", "split")
    assert filters(browser)[-2] == "--thread"
    check_against_view(nfr, browser, file, *filters(browser))

    browser.click("button", "Reset")
    check_against_view(nfr, browser, file)
    browser.click("button", "Wall clock")
    check_against_view(nfr, browser, file, "--wall")


def test_the_keyboard_picks_a_range_and_a_thread_and_sorts(nfr, browser, tmp_path):
    made = MadeUp().samples(["main", "early"], 400, end=4).samples(["main", "late"], 600, start=4)
    file = made.samples(["work"], 500, made.thread("helper", 101)).write(tmp_path / "app.jfr")
    browser.open(page_of(nfr, "report", file))
    browser.evaluate("document.querySelector('.seconds').focus(); document.activeElement.select()")
    browser.press("3", "Tab", "Tab", "Tab", "Tab", " ")
    assert filters(browser) == ["--begin", "3s", "--thread", "100"]
    assert table(browser) == [("late", 600, 600), ("early", 100, 100), ("main", 0, 700)]
    browser.press(" ", "ArrowDown", " ")
    assert table(browser) == [("work", 350, 350)]
    browser.press(" ")
    for heading, first in (
        ("Total", "main"),
        ("Total", "early"),
        ("Function", "early"),
        ("Function", "work"),
    ):
        browser.click("th button", heading)
        assert table(browser)[0][0] == first


def test_it_is_dark_as_the_system_is_or_on_request(nfr, browser, file):
    def brightness():
        colour = browser.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(colour.removeprefix("rgb(").split(",")[0])

    browser.open(page_of(nfr, "report", file), scheme="dark")
    assert brightness() < 50
    browser.click("button", "Light")
    assert brightness() > 200


def test_a_crash_is_the_first_finding(nfr, browser, build, tmp_path):
    file = record(nfr, tmp_path, "--", program(build, "crash"), "overflow", "thread", "none", status=-11).file
    browser.open(page_of(nfr, "report", file))
    assert browser.texts(".finding h3")[0] == "crash crashed with SIGSEGV in overflow"
    assert browser.texts(".stack li")[0].endswith(" times")
    assert "Killed by SIGSEGV" in browser.texts(".fact")[2]


def test_a_jvms_recording(nfr, browser, jdk25, tmp_path):
    file = tmp_path / "jvm.jfr"
    source = Path(__file__).parent.parent / "bench" / "Compile.java"
    flag = f"-XX:StartFlightRecording:settings=profile,filename={file}"
    assert nfr.run(jdk25.home / "bin/java", "-XX:TieredStopAtLevel=1", flag, source, "1").returncode == 0
    browser.open(page_of(nfr, "report", file))
    check_against_view(nfr, browser, file)
    assert "com.sun" in browser.texts(".legend li")
    assert "processor" in browser.texts(".fact")[1]


def findings(nfr, made, tmp_path):
    text = page_of(nfr, "report", made.write(tmp_path / "made.jfr")).read_text()
    return text[text.index('<ul class="findings">') : text.index("</ul>")]


def test_a_plateau_is_named_with_its_callers(nfr, browser, tmp_path):
    made = (
        MadeUp().samples(["main", "serve", "libz.so|deflate"], 450).samples(["main", "libz.so|deflate"], 50)
    )
    for other in range(50):
        made.samples(["main", f"f{other}"], 10)
    browser.open(page_of(nfr, "report", made.write(tmp_path / "made.jfr")))
    assert browser.texts(".finding h3") == ["deflate takes 50.0% of the CPU time"]
    assert "90.0% of them came through main → serve." in browser.texts(".finding p")[0]
    browser.click(".finding button")
    assert browser.texts(".matches") == ["Matched 50.0%: 500 samples, 5.00 s"]


@pytest.mark.parametrize(
    ("counts", "first_start", "is_found"),
    [
        ((900, 100, 90), 0, True),
        ((900, 0), 0, True),
        ((500, 450, 0), 0, False),
        ((900,), 0, False),
        ((900, 50), 9, False),
    ],
    ids=["hot", "others-idle", "two-share-it", "only-the-master-beside-it", "sibling-came-late"],
)
def test_a_hot_worker_is_found_only_among_true_siblings(nfr, tmp_path, counts, first_start, is_found):
    made = MadeUp()
    made.event("jdk.ThreadStart", 0, made.thread("nginx", 100, "nginx"))
    for pid, count in enumerate(counts, 101):
        worker = made.thread("nginx", pid, "nginx", pid)
        start = 0 if pid == 101 else first_start
        made.event("jdk.ProcessStart", start, pid, 100).event("jdk.ThreadStart", start, worker)
        made.samples(["serve"], count, worker, start)
    assert ("nginx (101) is hotter than its siblings" in findings(nfr, made, tmp_path)) == is_found


@pytest.mark.parametrize(
    ("megabytes", "is_found"),
    [
        (range(100, 220, 10), True),
        ([10, 50, 90] + [100] * 9, False),
        ([100, 300, 500] * 4, False),
        ([100] * 9 + [200] * 3, False),
    ],
    ids=["leak", "start", "sawtooth", "one-step"],
)
def test_growing_memory_is_told_from_other_shapes(nfr, tmp_path, megabytes, is_found):
    made = MadeUp(12)
    for second, size in enumerate(megabytes):
        made.event("jdk.ResidentSetSize", second, size << 20)
    assert ("Memory kept growing" in findings(nfr, made, tmp_path)) == is_found


@pytest.mark.parametrize(("throttled", "is_found"), [(5040, True), (5001, False)])
def test_only_throttling_during_the_recording_counts(nfr, tmp_path, throttled, is_found):
    made = MadeUp().event("jdk.ContainerCPUThrottling", 0, 9000, 5000, 0)
    made.event("jdk.ContainerCPUThrottling", 10, 9100, throttled, 10**9)
    text = findings(nfr, made, tmp_path)
    assert ("throttled in 40.0% of its periods" in text, "throttled" in text) == (is_found, is_found)


def test_threads_beyond_the_lanes_still_count(nfr, browser, tmp_path):
    made = MadeUp()
    for thread in range(400):
        made.samples(["work"], 2, made.thread("t", 1000 + thread))
    browser.open(page_of(nfr, "report", made.write(tmp_path / "made.jfr")))
    assert browser.texts(".lanes label span")[-1] == "101 other threads"
    assert table(browser) == [("work", 800, 800)]
