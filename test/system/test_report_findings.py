"""Findings say what the recording shows, and lead to the evidence."""

import json
import shlex

import pytest

from made_up import Frame, MadeUp
from pages import flame_point, hovered, measure, page_of, pasted, summary, table
from recordings import hot_methods
from troubled import CACHE, MAIN, WORK, contended, leaking, slow_disk


def open_report(nfr, browser, made, tmp_path, *options):
    browser.open(page_of(nfr, "report", made.write(tmp_path / "made.jfr"), *options))


@pytest.mark.parametrize(
    ("make", "title", "evidence", "opening", "matched"),
    [
        (
            leaking,
            "Memory from remember grows by 1.0 MB a second",
            "remember at cache.cpp:12 ← main",
            "Live heap",
            "60.0 MB",
        ),
        (
            contended,
            "2 threads waited 4.00 s for cache_lock",
            "held by janitor (103), and released in rebuild at cache.cpp:70",
            "Locks",
            "4.00 s",
        ),
        (
            slow_disk,
            "fdatasync of /data/wal took 3.00 s",
            "101 slow calls, the longest 1.00 s, mostly from commit at log.cpp:5",
            "I/O",
            "3.80 s",
        ),
    ],
    ids=["leak", "lock", "disk"],
)
def test_the_page_opens_on_the_trouble_and_names_it(
    nfr, browser, tmp_path, make, title, evidence, opening, matched
):
    open_report(nfr, browser, make().samples(["main", "work"], 50), tmp_path)
    assert (browser.texts(".finding h3")[0], measure(browser)) == (title, opening)
    assert evidence in browser.texts(".finding p")[0]
    assert nfr(*shlex.split(browser.texts(".finding code")[0])[1:]).returncode == 0
    browser.click_at(*flame_point(browser, 0.1, 2))
    browser.click(".finding button")
    assert browser.texts(".matches")[0].endswith(matched)
    assert "zoom" not in browser.evaluate("location.hash")
    browser.click(".finding button[data-link*=work]")
    assert (measure(browser), browser.texts(".matches")) == ("CPU", ["Matched 100.0%: 50 samples, 500 ms"])


def test_a_heap_that_stands_still_is_no_leak(nfr, browser, tmp_path):
    open_report(nfr, browser, MadeUp().heap(10, [(CACHE, 300, 9, 10), (WORK, 100, 0, 1)]), tmp_path)
    assert browser.texts(".finding h3") == ["load holds 75.0% of the live heap"]


def test_a_waiting_program_opens_on_its_wait(nfr, browser, tmp_path):
    made = MadeUp().samples(["main"], 5).event("nfr.UnsampledCPU", 9, 8_500_000)
    server, fetch = made.thread("server", 101), Frame("fetch", file="/src/price.c", line=8)
    made.wall([MAIN, fetch, "libc.so.6|recv"], server, 0, 9.5).wall(
        [MAIN, "libc.so.6|accept"], server, 9.5, 10
    )
    for idle in range(3):
        made.wall(["pool", "libc.so.6|epoll_wait"], made.thread("idle", 110 + idle), 0, 10)
    made.span("http.Request", 2, 3, server, "/price", 200)
    open_report(nfr, browser, made, tmp_path)
    assert browser.texts(".finding h3") == [
        "fetch waits in recv, for 95.0% of the threads' time",
        "The slowest http.Request took 1.00 s",
    ]
    assert (measure(browser), browser.texts(".fact.bad"), browser.texts("td .time")[0]) == (
        "Wall clock",
        [],
        "30.00 s",
    )
    browser.click(".warning button")
    assert (browser.texts(".lanes label span"), pasted(nfr, browser)["samples"]) == (["server (101)"], 500)
    browser.click(".note button")
    assert (measure(browser), table(browser)[0]) == ("Wall clock", ("recv", 50, 50))
    command = shlex.split(browser.texts(".finding code")[0])
    assert nfr(*command[1:], cwd=tmp_path).returncode == 0
    browser.open(tmp_path / "slow.html")
    assert summary(browser).startswith("50 samples")


def test_few_samples_are_blamed_on_the_filters_that_left_them(nfr, browser, tmp_path):
    open_report(nfr, browser, MadeUp().samples(["main"], 1000), tmp_path, "--end", "90ms")
    assert browser.texts(".finding p") == [
        "The filters keep 9 samples, and leave out 991. Widen them to see more."
    ]


def test_a_crash_in_a_container_names_the_programs_own_function(nfr, browser, tmp_path):
    arguments = "<" + "std::basic_string<char, std::char_traits<char> >, " * 20 + "int>"
    inside = [
        Frame(f"std::_Hashtable{arguments}::f{depth}", file="/usr/include/c++/12/hashtable.h", line=5)
        for depth in range(6)
    ]
    made = MadeUp()
    made.event("nfr.Crash", 9, made.thread("main", 100), made.stack([*WORK, *inside]), "SIGSEGV")
    open_report(nfr, browser, made, tmp_path)
    assert browser.texts(".finding h3")[0] == "app crashed with SIGSEGV in render at page.cpp:7"
    assert browser.texts(".stack li")[0] == "std::_Hashtable<…>::f5 at hashtable.h:5  (app)"
    assert browser.texts(".stack .own") == ["render at page.cpp:7  (app)", "main at app.cpp:90  (app)"]
    assert browser.bounds(".stack li", "main")["bottom"] < browser.bounds(".stack")["bottom"]
    assert browser.evaluate("document.querySelector('.stack').scrollTop") == 0


def test_another_profilers_batched_wall_samples_are_spread_over_their_time(nfr, browser, tmp_path):
    made = MadeUp(is_own=False).setting("jdk.ExecutionSample", "interval", "10000000")
    made.event("profiler.WallClockSample", 0, made.thread("sleeper", 101), made.stack(["park"]), 1000)
    file = made.write(tmp_path / "made.jfr")
    assert hot_methods(nfr, file, "--wall", "--begin", "3s", "--end", "3200ms")["samples"] == 20
    assert "It has some for --wall." in nfr("view", "hot-methods", file).stdout
    browser.open(page_of(nfr, "report", file), address="#range=0_0.2")
    assert hovered(browser, 0.5, 0)[1] == 20


@pytest.mark.parametrize(
    ("recorder_start", "is_launched", "options", "verdict"),
    [
        (0, True, (), "did not settle in the first 10 s"),
        (0, True, ("--begin", "3s"), "did not settle in the first 10 s"),
        (0, False, (), "does not hold the program's start"),
        (-60, True, (), "does not hold the program's start"),
    ],
    ids=["launched", "filtered", "attached", "aged-out"],
)
def test_start_up_is_judged_only_where_it_was_recorded(
    nfr, tmp_path, recorder_start, is_launched, options, verdict
):
    made = (
        MadeUp(10.2, start=100)
        .samples(["main"], 1020)
        .event("jdk.JVMInformation", 0, "app", 1000 * (100 + recorder_start), 7)
    )
    file = made.event("jdk.ProcessStart", 0, 7 if is_launched else 8, 1).write(tmp_path / "made.jfr")
    assert verdict in nfr("view", "startup", *options, file).stdout
    holds_start = json.loads(nfr("view", "startup", "--json", file).stdout)["holds_start"]
    assert ("<h2>Start-up" in page_of(nfr, "report", file, *options).read_text()) == (
        holds_start and not options
    )
