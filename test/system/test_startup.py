"""`nfr view startup` and `nfr wait-warm`, which go by one rule."""

import json
import select
import subprocess

import pytest

from made_up import MadeUp
from pages import page_of
from recorded import SOURCES, program, read_line


def startup(nfr, file):
    return json.loads(nfr("view", "startup", "--json", file).stdout)


@pytest.mark.parametrize(
    ("loads", "settled"),
    [
        ({"main": [100, 100, 30, 2, 2, 2, 2]}, 3),
        ({"main": [100] * 8}, None),
        ({"main": [100, 100, 0, 0, 100, 0, 0, 0]}, 5),
        ({"main": [100, 100, 40, 42, 38, 40]}, 2),
        ({"main": [100] * 8, "C2 CompilerThre": [90, 90, 90, 90, 10, 0, 1, 0]}, 5),
        ({"main": [1] * 4}, 0),
    ],
    ids=[
        "goes-idle",
        "stays-busy",
        "only-pauses",
        "steady-under-load",
        "compilers-calm-down",
        "calm-from-the-start",
    ],
)
def test_the_rule(nfr, tmp_path, loads, settled):
    made = MadeUp(len(loads["main"]))
    for number, (name, percents) in enumerate(loads.items(), 100):
        for second, percent in enumerate(percents):
            made.samples([f"in_{name}"], percent, made.thread(name, number), second, second + 1)
    view = startup(nfr, made.write(tmp_path / "made.jfr"))
    assert view["settled_at_second"] == settled
    assert [round(100 * row["threads"].get("main", 0)) for row in view["rows"]] == loads["main"]
    if len(loads) == 2:
        assert [[cause["name"] for cause in view[key]] for key in ("early_threads", "early_functions")] == [
            ["C2 CompilerThre"],
            ["in_C2 CompilerThre"],
        ]


def test_a_jvms_start_is_its_compilers(nfr, jdk25, tmp_path):
    file = tmp_path / "java.jfr"
    java = [jdk25.home / "bin/java", SOURCES / "Warming.java", 2]
    recorder = nfr.popen("record", "-o", file, "--", *java, stdin=subprocess.PIPE)
    waited = nfr("wait-warm", recorder.pid)
    assert waited.returncode == 0, waited.stderr
    assert select.select([recorder.stdout], [], [], 0)[0], "it has returned while the compilers had work"
    # The view's seconds begin elsewhere, so it may need one more.
    assert nfr("wait-warm", "-t", "1s", recorder.pid).returncode == 1
    recorder.communicate(timeout=60)

    view = startup(nfr, file)
    assert "C2 CompilerThre" in [cause["name"] for cause in view["early_threads"][:2]]
    assert view["settled_at_second"] >= 1
    assert (view["rows"][0]["libraries"] > 3, sum(row["minor_faults"] for row in view["rows"]) > 5000) == (
        True,
        True,
    )
    assert "The process settled after" in page_of(nfr, "report", file).read_text()


def test_wait_warm_fails_at_its_timeout_or_if_the_process_ends(nfr, build):
    with nfr.started(program(build, "pool"), "threads", "stuck", stdin=subprocess.PIPE) as process:
        read_line(process.stdout)
        result = nfr("wait-warm", "--timeout", "300ms", process.pid)
        assert (result.returncode, "has not settled in 300 ms" in result.stderr) == (1, True)
    with nfr.started("sleep", 1.5) as process:
        result = nfr("wait-warm", process.pid)
        assert (result.returncode, "ended before" in result.stderr or "exited" in result.stderr) == (1, True)
