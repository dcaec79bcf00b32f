"""A page's view lives in its address, survives a change of measure, and can be had as a command."""

import shutil

import pytest

from firefox import started_firefox
from made_up import MadeUp
from pages import (
    drag_range,
    flame_point,
    go_back,
    hovered,
    measure,
    number,
    page_of,
    pasted,
    pointed,
    printed_command,
    search,
    summary,
    table,
)
from troubled import LEAK, MB, WORK, contended, leaking

_TYPE = "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >"
_LOWER_BOUND = f"std::_Rb_tree<{_TYPE}, std::pair<{_TYPE} const, int> >::_M_lower_bound"


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    made = MadeUp()
    first, second = made.thread("worker-1", 101), made.thread("worker-2", 102)
    made.samples(["main", "parse", "scan"], 400, first, end=4).samples(["main", "emit"], 600, first, start=4)
    made.samples(["main", "parse", _LOWER_BOUND], 500, second).samples(
        ["main", "lost"], 10, made.thread("", 0)
    )
    made.wall(["main", "parse", "scan"], first, 0, 4, "running").wall(
        ["main", "emit"], first, 4, 10, "running"
    )
    made.wall(["pool", "libc.so.6|epoll_wait"], made.thread("idle", 103), 0, 10)
    made.span("http.Request", 1, 6, first, "/a b's", 200).span("http.Request", 0, 4, second, "/other", 200)
    return made.write(tmp_path_factory.mktemp("links") / "the app.jfr")


def seen(browser):
    """All that a reader would miss."""
    checked = browser.evaluate("[...document.querySelectorAll('.lanes input')].map(each => each.checked)")
    pressed = browser.texts("[aria-pressed=true]:not(.theme)")
    return browser.texts(".timeline + .status, .matches, tbody"), checked, pressed, look(browser)


def look(browser):
    browser.hover(*flame_point(browser, 0.01, 2))
    return pointed(browser)


def test_reload_back_and_a_pasted_address_give_the_view(nfr, browser, file):
    page = page_of(nfr, "report", file)
    browser.open(page)
    steps = [
        lambda: drag_range(browser, 0.1, 0.7),
        lambda: browser.click(".lanes label", "worker-1"),
        lambda: browser.click_at(*flame_point(browser, 0.9, 2)),
        lambda: (browser.press("/"), browser.press("s", "c", "&")),
        lambda: browser.click("button", "Wall clock"),
        lambda: browser.click("button", "Hide idle"),
        lambda: browser.click("button", "Inverted"),
    ]
    views = [seen(browser)]
    for step in steps:
        step()
        views.append(seen(browser))
        assert views[-1] != views[-2]
    address = browser.evaluate("location.hash")
    for earlier in reversed(views[:-1]):
        go_back(browser)
        assert seen(browser) == earlier
    browser.open(page, address=address)
    assert seen(browser) == views[-1]
    browser.open(page, address="#measure=none&range=9_x&zoom=zz.-1&threads=%25*&before=3")
    assert summary(browser).startswith("0 samples")


@pytest.mark.parametrize("command", ["flame", "diff"])
def test_the_other_pages_keep_their_view_too(nfr, browser, file, command):
    page = page_of(nfr, command, file, *[file] * (command == "diff"))
    browser.open(page)
    whole = seen(browser)
    browser.click_at(*flame_point(browser, 0.9, 2))
    search(browser, "scan")
    view, address = seen(browser), browser.evaluate("location.hash")
    assert view[-1].startswith("parse")
    go_back(browser)
    go_back(browser)
    assert seen(browser) == whole != view
    browser.open(page, address=address)
    assert seen(browser) == view


def test_the_selection_and_the_zoom_outlast_a_range_and_a_measure(nfr, browser, file):
    browser.open(page_of(nfr, "report", file))
    browser.click(".lanes label", "worker-1")
    browser.click_at(*flame_point(browser, 0.9, 2))
    drag_range(browser, 0.9, 0.2)
    assert hovered(browser, 0.01, 2)[0] == "parse"
    filters = printed_command(browser)[3:]
    browser.click("button", "Wall clock")
    assert (hovered(browser, 0.01, 2)[0], printed_command(browser)[4:]) == ("parse", filters)


def test_fields_that_are_out_of_order_are_refused(nfr, browser, file):
    browser.open(page_of(nfr, "report", file), address="#range=5_8")
    before = table(browser)
    browser.evaluate("document.querySelectorAll('.seconds')[1].focus(); document.activeElement.select()")
    browser.press("3", "Enter")
    assert (summary(browser), table(browser)) == (
        "5 s is not before 3 s, so the range stays as it was.",
        before,
    )


@pytest.mark.parametrize(
    ("filters", "lane"),
    [
        (("--during", "http.Request", "--where", "path=/a b's"), "worker-1"),
        (("--begin", "1s", "--thread", "worker-*", "--exclude", "emit"), "worker-2"),
        (("--end", "-1s"), "no thread"),
    ],
)
def test_the_printed_command_gives_the_pages_figures(nfr, browser, file, filters, lane):
    browser.open(page_of(nfr, "report", file, *filters))
    assert filters[0] in browser.texts(".filters code")[0]
    for step in (
        lambda: None,
        lambda: drag_range(browser, 0.3, 1.1),
        lambda: browser.click(".lanes label", lane),
    ):
        step()
        assert number(summary(browser).split()[0]) == pasted(nfr, browser)["samples"] > 0


def test_a_range_of_the_live_heap_is_its_last_snapshots(nfr, browser, tmp_path):
    made = leaking().heap(20, [(WORK, 100, 0, 1)], 200).heap(32, [(LEAK, 7, 0, 1)], 200, "exit")
    browser.open(page := page_of(nfr, "report", made.write(tmp_path / "made.jfr")))
    for address, megabytes in (
        ("", 860),
        ("0_25", 920),
        ("0_35", 837),
        ("0_38", 830),
        ("31_35", 7),
        ("41_45", 0),
    ):
        browser.open(page, address=f"#range={address}")
        assert (measure(browser), pasted(nfr, browser)["samples"]) == ("Live heap", megabytes * MB)
        assert summary(browser).startswith(f"{megabytes}.0 MB" if megabytes else "0 bytes"), address
    browser.open(page, address="#range=0_25")
    browser.click(".lanes label", "pid 200")
    assert (summary(browser)[:8], pasted(nfr, browser)["samples"]) == ("100.0 MB", 100 * MB)


def test_a_range_of_waits_for_locks_is_that_of_the_command(nfr, browser, tmp_path):
    browser.open(page_of(nfr, "report", contended().write(tmp_path / "made.jfr")), address="#range=2.5_6")
    assert (summary(browser)[:6], pasted(nfr, browser)["samples"]) == ("1.50 s", 1.5e9)


def test_two_ranges_are_compared_as_the_command_does(nfr, browser, file):
    browser.open(page_of(nfr, "report", file), address="#range=0_4")
    browser.click("button", "Compare")
    drag_range(browser, 0.8, 1.1)
    rows = pasted(nfr, browser)["rows"]
    assert [(row["function"], row["verdict"]) for row in rows[:2]] == [("emit", "new"), ("scan", "gone")]
    assert rows[0]["after"] == pytest.approx(4e9, rel=0.01)
    cells = dict(zip(browser.texts("td .link"), browser.texts("td:nth-child(3)"), strict=True))
    assert (cells["emit"], cells["scan"]) == (f"+{rows[0]['after'] / 1e9:.2f} snew", "−4.00 sgone")


def test_long_names_keep_their_own_part_everywhere(nfr, browser, file):
    short = "std::_Rb_tree<…>::_M_lower_bound"
    browser.open(page_of(nfr, "report", file))
    assert short in browser.texts("td .link")
    assert f"{short} takes 33.1% of the CPU time" in browser.texts(".finding h3")
    assert hovered(browser, 0.9, 3) == (short, 500, 500)
    assert browser.texts(".tip small") == [_LOWER_BOUND]
    assert pointed(browser).startswith(f"{short} · Total 500 samples")
    browser.open(page_of(nfr, "diff", file, file))
    assert short in browser.texts("td .link")


def test_a_phone_shows_names_and_takes_taps(nfr, browser, file):
    browser.open(page_of(nfr, "report", file), width=390, height=2400)
    assert browser.evaluate("document.documentElement.scrollWidth") == 390
    cut = """[...document.querySelectorAll('td .link, .labels span, .chart > *, .status code')].filter(each =>
        each.scrollWidth > each.clientWidth || each.getBoundingClientRect().right > 390).length"""
    assert browser.evaluate(cut) == 0
    browser.touch(*flame_point(browser, 0.9, 2))
    assert (browser.texts(".tip:not([hidden]) b"), browser.evaluate("location.hash")) == (["parse"], "")
    browser.touch(*flame_point(browser, 0.9, 2))
    assert browser.evaluate("location.hash").startswith("#zoom=")
    plot = browser.bounds(".charts .plot")
    browser.touch(plot["left"] + 0.5 * plot["width"], plot["top"] + 60, plot["left"] + 0.9 * plot["width"])
    assert printed_command(browser)[3:7:2] == ["--begin", "--end"]
    browser.open(page_of(nfr, "flame", file, ending="svg"), width=390)
    assert browser.evaluate("innerWidth") == 390


def test_the_main_path_in_firefox(nfr, file):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if program is None:
        pytest.skip("no Firefox: run ./configure --install-packages=test")
    with started_firefox(program) as firefox:
        firefox.open(page_of(nfr, "report", file))
        whole = table(firefox)
        assert (whole[0], hovered(firefox, 0.1, 2)) == (("emit", 600, 600), ("emit", 600, 600))
        drag_range(firefox, 0.1, 0.3)
        firefox.click_at(*flame_point(firefox, 0.9, 2))
        view = summary(firefox), hovered(firefox, 0.001, 2)
        assert (number(view[0].split()[0]), view[1][0]) == (pasted(nfr, firefox)["samples"], "parse")
        firefox.call("Refresh")
        assert (summary(firefox), hovered(firefox, 0.001, 2)) == view
        firefox.call("Back")
        firefox.call("Back")
        assert table(firefox) == whole
        for page in (page_of(nfr, "flame", file, ending="svg"), page_of(nfr, "diff", file, file)):
            firefox.open(page, "#search=emit")
            assert firefox.texts(".matches")[0].startswith(("Matched 39.7%: 600", "Matched 6.00 s → 6.00 s"))
