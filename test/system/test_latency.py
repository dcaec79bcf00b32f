"""`nfr latency`, and samples joined to the events that enclose them."""

import json
import os
import signal
from pathlib import Path

import pytest

from made_up import MadeUp
from pages import page_of, table
from recorded import program, read_line
from recordings import collapsed, hot_methods

_MIX = Path(__file__).parents[2] / "doc" / "examples" / "server" / "mix.lua"


def latency(nfr, *arguments):
    result = nfr("latency", "--json", *arguments)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)["rows"]


@pytest.fixture
def file(tmp_path):
    """The slow request's samples are in the chunk before its event."""
    first, second = MadeUp(), MadeUp()
    main, other = first.thread("main", 100), first.thread("other", 101)
    first.samples(["fast"], 100, start=0, end=1).samples(["between"], 100, start=1, end=2).samples(
        ["slow"], 300, start=2, end=5
    )
    first.samples(["beside"], 300, other, start=2, end=5).span(
        "nfr.WallClockSample", 4, 9, main, first.stack(["waiting"]), "sleeping"
    )
    first.span("http.Request", 0, 1, main, "/products", 200)
    main = second.thread("main", 100)
    second.span("http.Handler", 2, 2.5, main, "login").span("http.Handler", 2.5, 5.5, main, "pay").span(
        "http.Request", 2, 6, main, "/checkout", 500
    )
    chunks = [made.write(tmp_path / "chunk").read_bytes() for made in (first, second)]
    (tmp_path / "made.jfr").write_bytes(b"".join(chunks))
    return tmp_path / "made.jfr"


def test_percentiles_and_the_histogram(nfr, tmp_path):
    made = MadeUp()
    for micros in range(1, 1001):
        made.span(
            "http.Request",
            micros / 200,
            micros / 200 + micros / 1e6,
            made.thread("main", 100),
            "/",
            200 + micros % 2,
        )
    file = made.write(tmp_path / "made.jfr")
    (row,) = latency(nfr, file)
    assert [row[key] for key in ("count", "p50_ns", "p90_ns", "p99_ns", "max_ns")] == [
        1000,
        500_000,
        900_000,
        990_000,
        10**6,
    ]
    expected = [
        (2**n, sum(2**n <= 1000 * micros < 2 ** (n + 1) for micros in range(1, 1001))) for n in range(9, 20)
    ]
    assert [(bucket["from_ns"], bucket["count"]) for bucket in row["histogram"]] == expected
    assert "      524 us |" + "@" * 19 + " " * 21 + " 476\n" in nfr("latency", file).stdout
    assert [(row["value"], row["count"]) for row in latency(nfr, "--by", "status", file)] == [
        ("200", 500),
        ("201", 500),
    ]


def test_nested_events_break_a_request_down(nfr, file):
    checkout, products, _ = latency(nfr, "--by", "path", file)
    assert [(part["name"], part["total_ns"]) for part in checkout["inside"]] == [
        ("http.Handler pay", 3 * 10**9),
        ("http.Handler login", 5 * 10**8),
    ]
    assert (products["value"], products["inside"]) == ("/products", [])


def test_starts_and_ends_are_paired_by_their_first_field(nfr, tmp_path):
    made = MadeUp()
    one, other = made.thread("one", 100), made.thread("other", 101)
    made.event("query_start", 1, one, 7, "users").event("query_start", 2, one, 8, "orders").event(
        "query_start", 2.5, one, 9, "never"
    )
    made.event("query_done", 3, other, 8).event("query_done", 5, one, 7).event("query_done", 6, one, 6)
    rows = latency(nfr, "--by", "table", made.write(tmp_path / "made.jfr"))
    assert [(row["event"], row["value"], row["max_ns"], row["unpaired"]) for row in rows] == [
        ("query", "users", 4 * 10**9, 2),
        ("query", "orders", 10**9, 2),
    ]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ((), {"fast": 100, "slow": 300}),
        (("--where", "path=/check*"), {"slow": 300}),
        (("--where", "status=200", "--where", "path=/products"), {"fast": 100}),
        (("--slower-than", "2s", "--begin", "3s"), {"slow": 200}),
        (("--slower-than", "1h"), {}),
    ],
)
def test_only_the_threads_own_samples_during_an_event_count(nfr, file, options, expected):
    assert collapsed(nfr, file, "--during", "http.Request", *options) == {
        (name,): count for name, count in expected.items()
    }


def test_a_wait_counts_with_the_part_that_is_inside(nfr, file):
    assert collapsed(nfr, file, "--wall", "--during", "http.Request") == {("waiting",): 2000}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("export", "--during", "http.Requets"), "did you mean 'http.Request'"),
        (("export", "--during", "http.Request", "--where", "url=/"), "no field 'url'. It has: path, status"),
        (("export", "--during", "http.Request", "--where", "path"), "FIELD=VALUE"),
        (("export", "--slower-than", "1s"), "--during, which is missing"),
        (("export", "--during", "http.Request", "-"), "cannot be read twice"),
        (("latency", "--by", "url"), "has a field 'url'"),
        (("latency", "--events", "http.Requets"), "did you mean 'http.Request'"),
    ],
)
def test_a_mistake_is_named(nfr, file, arguments, message):
    result = nfr(*arguments, file)
    assert (result.returncode, message in result.stderr) == (2, True), result.stderr


def test_events_are_in_the_trace_and_on_the_timeline(nfr, browser, file):
    trace = json.loads(nfr("export", "--format", "trace", file).stdout)["traceEvents"]
    begun, ended = ([event for event in trace if event["ph"] == phase][-1] for phase in "be")
    assert (begun["args"], begun["ts"], ended["ts"], ended["id"]) == (
        {"path": "/checkout", "status": 500},
        2e6,
        6e6,
        begun["id"],
    )

    browser.open(page_of(nfr, "report", file))
    assert browser.texts(".chart b") == ["CPU", "http.Request", "http.Handler"]
    assert "path=/checkout, status=500" in browser.texts(".finding")[0]
    browser.click(".finding button")
    assert table(browser) == [("slow", 300, 300)]


def test_the_example_servers_slow_handler_is_found(nfr, build, tmp_path):
    file = tmp_path / "shop.jfr"
    recorder = nfr.popen("record", "-i", "4ms", "-o", file, "--", program(build, "shop"), 0)
    load = nfr.run("wrk", "-t1", "-c2", "-d2s", "-s", _MIX, read_line(recorder.stdout).strip())
    assert (load.returncode, "Non-2xx" in load.stdout) == (0, False)
    os.kill(recorder.pid, signal.SIGTERM)
    recorder.communicate(timeout=60)

    request = next(row for row in latency(nfr, file) if row["event"] == "http.Request")
    assert request["inside"][0]["name"] == "http.Handler coupons"
    assert latency(nfr, "--by", "path", file)[0]["value"] == "/checkout"
    slow = ("--during", "http.Request", "--slower-than", "5ms")
    view = hot_methods(nfr, file, *slow)
    assert (view["rows"][0]["function"], view["rows"][0]["self"] > 0.9 * view["samples"]) == (
        "shop::apply_coupons",
        True,
    )
    assert (
        "shop::apply_coupons in shop: total" in page_of(nfr, "flame", file, *slow, ending="svg").read_text()
    )
