"""`nfr diff`."""

import json

import pytest

from made_up import MadeUp
from pages import flame_point, pointed, search
from recorded import SOURCES, program


def diff(nfr, *arguments):
    result = nfr("diff", "--json", *arguments)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def verdicts(result):
    return {row["function"]: row["verdict"] for row in result["rows"]}


def made(file, stacks, interval="10 ms", **libraries):
    recording = MadeUp(interval=interval)
    for name, build_id in libraries.items():
        recording.event("jdk.NativeLibrary", 0, f"/lib/{name}", build_id)
    for stack, count in stacks.items():
        recording.samples(stack.split(";"), count)
    return recording.write(file)


def test_a_function_that_doubles_in_another_build(nfr, build, tmp_path):
    doubled = tmp_path / "phases-2"
    assert nfr.run("gcc", "-O2", "-DFACTOR=2", "-o", doubled, SOURCES / "phases.c").returncode == 0
    files = [tmp_path / f"{name}.jfr" for name in ("before", "again", "after")]
    for file, binary in zip(files, [program(build, "phases")] * 2 + [doubled], strict=True):
        assert nfr("record", "-i", "4ms", "-o", file, "--", binary).returncode == 0
    before, again, after = files

    first, *rest = diff(nfr, before, after)["rows"]
    assert (first["function"], first["verdict"], first["percent"]) == (
        "encode",
        "grew",
        pytest.approx(100, abs=15),
    )
    assert {row["verdict"] for row in rest} == {"unchanged"}
    assert {"parse", "store"} <= {row["function"] for row in rest}
    assert nfr("diff", "--fail-above", "10%", before, again).returncode == 0
    assert nfr("diff", "--fail-above", "10%", after, before).returncode == 0
    gated = nfr("diff", "--fail-above", "10%", before, after)
    assert (gated.returncode, "encode, from " in gated.stderr, "encode" in gated.stdout) == (1, True, True)


def test_time_is_compared_whatever_the_intervals_and_shares_on_request(nfr, tmp_path):
    before = made(tmp_path / "a.jfr", {"main;same": 1000, "main;grows": 1000})
    after = made(tmp_path / "b.jfr", {"main;same": 500, "main;grows": 1000}, "20 ms")
    assert verdicts(diff(nfr, before, after)) == {"grows": "grew", "same": "unchanged", "main": "unchanged"}
    assert verdicts(diff(nfr, "--shares", before, after))["same"] == "shrank"


def test_noise_shrinks_with_more_samples(nfr, tmp_path):
    for scale, verdict in ((1, "unchanged"), (100, "grew")):
        files = [made(tmp_path / f"{count}.jfr", {"work": count * scale}) for count in (20, 26)]
        assert verdicts(diff(nfr, *files)) == {"work": verdict}
        assert nfr("diff", "--fail-above", "10", *files).returncode == (verdict == "grew")
        assert nfr("diff", "--fail-above", "35%", *files).returncode == 0


def test_unnamed_code_is_matched_only_within_one_build(nfr, tmp_path):
    before = made(tmp_path / "a.jfr", {"app|app+0x10": 500, "libz|libz+0x10": 500}, app="aa", libz="cc")
    after = made(tmp_path / "b.jfr", {"app|app+0x90": 500, "libz|libz+0x90": 500}, app="bb", libz="cc")
    assert verdicts(diff(nfr, before, after)) == {
        "[unnamed code]": "unchanged",
        "libz+0x10": "gone",
        "libz+0x90": "new",
    }
    assert "cannot be matched between builds" in nfr("diff", before, after).stdout


def test_windows_are_scaled_by_their_lengths(nfr, tmp_path):
    recording = MadeUp(600).samples(["main", "steady"], 6000).samples(["main", "late"], 3000, start=300)
    file = recording.write(tmp_path / "app.jfr")
    for windows in (("00:00..00:05", "00:05..00:06"), ("..5m", "-1m..")):
        result = nfr("diff", "--json", "--before", windows[0], "--after", windows[1], file, env={"TZ": "UTC"})
        rows = {row["function"]: (row["before"], row["after"]) for row in json.loads(result.stdout)["rows"]}
        assert rows == {"late": (0, 30e9), "steady": (30e9, 30e9), "main": (0, 0)}


def test_a_change_in_total_ranks_with_one_in_self(nfr, tmp_path):
    steady = {f"main;other{number};shared{number % 20}": 300 + number for number in range(40)}
    before = {f"main;{caller};shared{number}": 15 for number in range(20) for caller in ("twice", "removed")}
    after = {f"main;twice;shared{number}": 30 for number in range(20)}
    files = [made(tmp_path / name, steady | stacks) for name, stacks in (("a", before), ("b", after))]
    rows = nfr("diff", *files).stdout.partition("Module\n")[2].splitlines()
    assert [row.split()[-2] for row in rows[:2]] == ["removed", "twice"]


def test_runs_are_judged_by_their_spread_and_thin_data_is_named(nfr, tmp_path):
    def gate(before, after, *options):
        sides = []
        for option, counts in (("--before", before), ("--after", after)):
            sides += [option, *(made(tmp_path / f"{count}.jfr", {"main;work": count}) for count in counts)]
        return nfr("diff", "--fail-above", "5%", *options, *sides)

    assert gate([100, 101, 99], [115, 116, 114]).returncode == 1
    steady = gate([100, 101, 99], [102, 100, 101], "--fail-if-unsure")
    assert (steady.returncode, steady.stderr) == (0, "")
    for options, status in (((), 0), (("--fail-if-unsure",), 4)):
        noisy = gate([80, 100, 120], [95, 115, 135], *options)
        assert (noisy.returncode, "too thin for 5%" in noisy.stderr, "125 runs a side" in noisy.stderr) == (
            status,
            True,
            True,
        )
    assert "72 times the samples" in gate([100], [100]).stderr


def test_one_file_with_two_counts_holds_both_sides(nfr, tmp_path):
    (tmp_path / "both").write_text("main;parse 400 600.5\nmain;emit 120 0\n")
    rows = diff(nfr, tmp_path / "both")["rows"]
    assert [(row["function"], row["before"], row["after"]) for row in rows[:2]] == [
        ("parse", 400, 600.5),
        ("emit", 120, 0),
    ]


def test_the_page_shows_what_vanished(nfr, browser, tmp_path):
    (tmp_path / "before").write_text("main;a_gone 100\nmain;b_same 100\n")
    (tmp_path / "after").write_text("main;b_same 100\nmain;c_new 100\n")
    assert nfr("diff", "-o", "diff.html", "before", "after", cwd=tmp_path).returncode == 0
    browser.open(tmp_path / "diff.html")

    def look(share):
        x, y = flame_point(browser, share, 2)
        browser.hover(x, y)
        red, _, blue, _ = browser.evaluate(f"""{{
            const canvas = document.querySelector('canvas'), {{left, top}} = canvas.getBoundingClientRect();
            [...canvas.getContext('2d').getImageData({x} - left, {y} - top, 1, 1).data];
        }}""")
        return pointed(browser).split(" · ")[
            :2
        ], "red" if red > blue + 50 else "blue" if blue > red + 50 else "grey"

    assert look(0.2) == (["a_gone", "Total 100 → 0, −100%, gone"], "blue")
    assert look(0.5) == (["b_same", "Total 100 → 100, 0%, within the noise"], "grey")
    assert look(0.95) == (["c_new", "Total 0 → 100, new"], "red")
    assert search(browser, "gone") == "Matched 100 → 0, −100%, gone"
    # The warning is about this test's own reading of pixels.
    browser.problems[:] = [problem for problem in browser.problems if "willReadFrequently" not in problem]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (("a.jfr", "empty.jfr"), 1, "cannot compare empty.jfr"),
        (("a.jfr", "stacks"), 1, "--shares compares"),
        (("a.jfr", "missing.jfr"), 1, "missing.jfr"),
        (("--fail-above", "much", "a.jfr", "a.jfr"), 2, "such as 10%"),
        (("-o", "stacks", "a.jfr", "stacks"), 2, "is the recording itself"),
        (("-", "-"), 2, "only one"),
        (("a.jfr",), 2, "give BEFORE and AFTER"),
        (("--before", "a.jfr"), 2, "give BEFORE and AFTER"),
        (("--before", "1s..2s", "--after", "2s..3s"), 2, "give BEFORE and AFTER"),
        (("a.jfr", "--before", "2s..1s", "--after", "2s.."), 2, "does not begin before it ends"),
        (("a.jfr", "--before", "..5s", "--after", "1m..2m"), 1, "outside the recording, which covers"),
        (("--fail-if-unsure", "a.jfr", "a.jfr"), 2, "needs --fail-above"),
        (("--fail-above", "10%", "a.jfr", "cut.jfr"), 3, "is lost"),
    ],
)
def test_what_cannot_be_compared_never_passes(nfr, tmp_path, arguments, status, message):
    (tmp_path / "cut.jfr").write_bytes(made(tmp_path / "a.jfr", {"main": 100}).read_bytes()[:-100])
    made(tmp_path / "empty.jfr", {})
    (tmp_path / "stacks").write_text("main 100\n")
    result = nfr("diff", *arguments, cwd=tmp_path)
    assert (result.returncode, message in result.stderr) == (status, True), result.stderr
