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
        (("--fail-above", "10%", "a.jfr", "cut.jfr"), 3, "is lost"),
    ],
)
def test_what_cannot_be_compared_never_passes(nfr, tmp_path, arguments, status, message):
    (tmp_path / "cut.jfr").write_bytes(made(tmp_path / "a.jfr", {"main": 100}).read_bytes()[:-100])
    made(tmp_path / "empty.jfr", {})
    (tmp_path / "stacks").write_text("main 100\n")
    result = nfr("diff", *arguments, cwd=tmp_path)
    assert (result.returncode, message in result.stderr) == (status, True), result.stderr
