"""`nfr flame`: its inputs, its picture, and its page in a browser."""

import gzip
from xml.etree import ElementTree

import pytest

from made_up import Frame, MadeUp
from pages import flame_point, hovered, page_of, pointed, search
from recorded import program, record
from recordings import hot_methods

_STACKS = """main;parse;next 30
main;parse 10
main;run;parse;next 20
main;run;libc.so.6`write;sys_write_[k] 25
main;run;small_[i] 5
[truncated];deep;deep 10
"""


@pytest.fixture
def stacks(tmp_path):
    (tmp_path / "stacks.txt").write_text(_STACKS)
    return tmp_path / "stacks.txt"


def tips(picture):
    return [title.text for title in ElementTree.parse(picture).findall(".//{*}g/{*}g/{*}title")]


@pytest.mark.parametrize("ending", ["html", "svg"])
def test_hover_zoom_search_and_invert(nfr, browser, stacks, ending):
    browser.open(page_of(nfr, "flame", stacks, ending=ending))
    assert hovered(browser, 0.5, 0) == ("all", 100, 0)
    assert hovered(browser, 0.05, 1) == ("[truncated]", 10, 0)
    assert "outer callers are missing" in pointed(browser)
    assert hovered(browser, 0.3, 2) == ("parse", 40, 10)
    assert hovered(browser, 0.72, 3) == ("small", 5, 5)
    assert "inlined" in pointed(browser)
    assert browser.texts(".legend li") == ["code", "libc.so.6", "not known", "kernel", "inlined, in italics"]

    browser.click_at(*flame_point(browser, 0.6, 2))
    assert hovered(browser, 0.1, 2) == ("run", 50, 0)
    assert hovered(browser, 0.1, 3) == ("parse", 20, 0)
    browser.click("button", "Reset zoom")
    assert hovered(browser, 0.3, 2) == ("parse", 40, 10)

    assert search(browser, "PARSE") == "Matched 60.0%: 60 samples"
    assert search(browser, "deep") == "Matched 10.0%: 10 samples"
    assert search(browser, "/^(next|write)$/") == "Matched 75.0%: 75 samples"
    assert search(browser, "libc.so.6") == "Matched 25.0%: 25 samples"
    assert search(browser, "/(/") == "Not a regular expression: unterminated group"
    assert search(browser, "libc") == "Matched 25.0%: 25 samples"

    browser.click("button", "Inverted")
    assert hovered(browser, 0.1, 1) == ("next", 50, 50)
    assert [hovered(browser, share, 3)[:2] for share in (0.1, 0.4)] == [("main", 30), ("run", 20)]


def test_the_keyboard_does_what_the_mouse_does(nfr, browser, stacks):
    browser.open(page_of(nfr, "flame", stacks))
    browser.press("/", "n", "e", "x")
    assert browser.texts(".matches") == ["Matched 50.0%: 50 samples"]
    browser.press("Tab", "Tab", "ArrowUp", "ArrowUp")
    assert pointed(browser).startswith("run · Total 50 samples (50.0%)")
    browser.press("ArrowLeft", "Enter")
    assert hovered(browser, 0.9, 2) == ("parse", 40, 10)
    browser.press("Escape")
    assert hovered(browser, 0.9, 2) == ("run", 50, 0)


def test_the_picture_needs_no_script(nfr, stacks):
    assert "parse: total 40 (40.0%), self 10 (10.0%)" in tips(page_of(nfr, "flame", stacks, ending="svg"))
    inverted = tips(page_of(nfr, "flame", stacks, "--inverted", ending="svg"))
    assert "next: total 50 (50.0%), self 50 (50.0%)" in inverted
    filtered = tips(page_of(nfr, "flame", stacks, "--include", "run", "--exclude", "libc*", ending="svg"))
    assert filtered[0].startswith("all: total 25 ")


def test_a_recording_shows_what_the_view_does(nfr, build, tmp_path):
    file = record(nfr, tmp_path, "--wall", "--", program(build, "inlined"), 0.3).file
    for options in ((), ("--wall",)):
        shown = tips(page_of(nfr, "flame", file, *options, ending="svg"))
        assert shown[0].startswith(f"all: total {hot_methods(nfr, file, *options)['samples']} ")
        assert any(tip.startswith("main in inlined: ") for tip in shown)


@pytest.mark.parametrize(
    "content",
    [
        _STACKS.replace("\n", "\r\n").encode("utf-8-sig"),
        _STACKS.replace("\n", "\r").encode(),
        _STACKS.encode("utf-16"),
        ("# made by hand\n\n" + _STACKS.replace(" ", "\t").replace("\n", "  \n")).strip().encode(),
        gzip.compress(_STACKS.encode()),
        _STACKS.replace("\n", ".00\n").encode(),
        _STACKS.replace(" ", " 7 ").encode(),
    ],
    ids=["windows", "old-mac", "powershell", "typed", "gzip", "decimals", "two-counts"],
)
def test_collapsed_text_as_other_tools_save_it(nfr, stacks, content):
    expected = nfr("flame", "-o", "-", "--title", "t", stacks, text=False).stdout
    assert nfr("flame", "-o", "-", "--title", "t", "-", input=content, text=False).stdout == expected


@pytest.mark.parametrize(
    ("content", "options", "status", "message"),
    [
        (b"main;a 1\nmain;b\n", (), 1, "line 2 is no collapsed stack"),
        (b"main;a -1\n", (), 1, "line 1 is no collapsed stack"),
        (b"main;a 1\rmain;b 1,5\r", (), 1, "line 2 is no collapsed stack"),
        (b"main;a nan\n", (), 1, "line 1 is no collapsed stack"),
        (b"\n\n", (), 1, "holds no stacks"),
        (b"", (), 1, "empty"),
        (b"PERFILE2" + bytes(100), (), 1, "perf"),
        (b"main 1\n", ("--thread", "x"), 1, "no times, threads or processes"),
        (b"main 1\n", ("--wall",), 1, "do not say what they measure"),
        (b"main 1\n", ("-o", "out.png"), 2, "html or svg, not 'png'"),
        (b"main 1\n", ("-o", "input"), 2, "is the recording itself"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(nfr, tmp_path, content, options, status, message):
    (tmp_path / "input").write_bytes(content)
    result = nfr("flame", *options, "input", cwd=tmp_path)
    assert (result.returncode, message in result.stderr) == (status, True), result.stderr
    assert [file.name for file in tmp_path.iterdir()] == ["input"]


def test_fractions_are_kept_and_a_name_may_end_in_a_number(nfr, browser, tmp_path):
    (tmp_path / "seconds").write_text("main;worker 1 0.003\nmain;parse 0.001\n")
    browser.open(page_of(nfr, "flame", tmp_path / "seconds"))
    assert search(browser, '"worker 1"') == "Matched 75.0%: 0.003 samples"


def test_each_language_has_its_colour(nfr, browser, tmp_path):
    frames = [
        Frame("run", "a.py", language="python"),
        Frame("each", "b.rb", language="ruby"),
        "jit|JS:*f /c.js:1:2",
    ]
    browser.open(page_of(nfr, "flame", MadeUp().samples(["main", *frames], 10).write(tmp_path / "made.jfr")))
    assert sorted(browser.texts(".legend li")) == ["JavaScript", "Python", "Ruby", "app"]


def test_a_wider_window_keeps_the_root_in_view(nfr, browser, tmp_path):
    tower = ";".join(f"f{depth}" for depth in range(300))
    (tmp_path / "deep").write_text(f"main;wide 2000\nmain;{tower} 1\n")
    browser.open(page_of(nfr, "flame", tmp_path / "deep"), width=700)
    browser.call(
        "Emulation.setDeviceMetricsOverride", width=1600, height=900, deviceScaleFactor=1, mobile=False
    )
    browser.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    assert browser.evaluate("document.querySelector('.flame').scrollHeight") > 300 * 18
    assert hovered(browser, 0.5, 0)[0] == "all"


def test_the_page_is_named_after_the_input_and_tells_of_damage(nfr, tmp_path):
    whole = MadeUp().samples(["main"], 100).write(tmp_path / "whole").read_bytes()
    (tmp_path / "app.jfr.gz").write_bytes(gzip.compress(whole + whole[:-40]))
    for command, name in (("flame", "app.flame.html"), ("report", "app.html")):
        assert nfr(command, "app.jfr.gz", cwd=tmp_path).returncode == 3
        assert "Part of the file is cut off or damaged" in (tmp_path / name).read_text()


def test_folding_a_huge_tree_keeps_self_exact_and_says_so(nfr, browser, tmp_path):
    tail = ";".join(f"f{depth}" for depth in range(100))
    lines = [f"main;caller{number};{tail};leaf{number % 2} 1\n" for number in range(5200)]
    (tmp_path / "huge.txt").write_text("".join(lines) + "main;common;leaf0 5200\n")
    browser.open(page_of(nfr, "flame", tmp_path / "huge.txt"))
    assert "50.0% of the samples have [rare calls]" in browser.texts(".loss")[0]
    assert hovered(browser, 0.25, 2) == ("[rare calls]", 5200, 0)
    assert search(browser, "leaf0") == "Matched 75.0%: 7,800 samples"
