"""What a row or a frame stands for: groups, roots, parts of names and interpreted functions."""

import json
import re

import pytest

from made_up import Frame, MadeUp
from pprof_file import read_pprof
from recordings import collapsed, hot_methods

_MAIN = Frame("main", file="/src/app.c", line=9)


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    made = MadeUp()
    for line, count, pid in ((3, 60, 100), (4, 20, 200)):
        frames = [_MAIN, Frame("Parser::next", file="/src/parser.c", line=line)]
        made.samples(frames, count, made.thread("main", pid, "postgres", pid))
    made.samples([_MAIN, "libz.so|deflate"], 15, made.thread("zip", 101, "postgres"))
    made.samples(
        ["libc.so.6|__libc_start_main", _MAIN, "Parser::skip"], 5, made.thread("zip", 101, "postgres")
    )
    return made.write(tmp_path_factory.mktemp("grouping") / "made.jfr")


@pytest.mark.parametrize(
    ("by", "keys", "first_rows", "text"),
    [
        ("process", "process pid self", [("postgres", 100, 80), ("postgres", 200, 20)], "postgres (pid 100)"),
        ("thread", "thread tid self", [("main", 100, 60), ("main", 200, 20), ("zip", 101, 20)], "zip (101)"),
        ("module", "module self total", [("app", 85, 100), ("libz.so", 15, 15)], "100.0%  app"),
        ("file", "file self total", [("/src/parser.c", 80, 80), ("", 15, 15)], "[no file]"),
        ("line", "file line self", [("/src/parser.c", 3, 60), ("/src/parser.c", 4, 20)], "/src/parser.c:3"),
    ],
)
def test_rows_by_group(nfr, file, by, keys, first_rows, text):
    rows = hot_methods(nfr, file, "--by", by)["rows"]
    assert [tuple(row[key] for key in keys.split()) for row in rows[: len(first_rows)]] == first_rows
    assert sum(row["self"] for row in rows) == 100
    assert text in nfr("view", "hot-methods", "--by", by, file).stdout


def test_a_process_or_a_thread_as_the_root(nfr, file):
    assert collapsed(nfr, file, "--by", "process", "--include", "next") == {
        ("postgres (pid 100)", "main", "Parser::next"): 60,
        ("postgres (pid 200)", "main", "Parser::next"): 20,
    }
    assert collapsed(nfr, file, "--by", "thread")["zip (101)", "main", "deflate"] == 15
    assert "zip (101): total 20 " in nfr("flame", "--by", "thread", "--format", "svg", "-o", "-", file).stdout
    refused = nfr("export", "--by", "thraed", file)
    assert (refused.returncode, "did you mean 'thread'" in refused.stderr) == (2, True)


def test_a_function_by_part_of_its_name(nfr, file):
    for name, matches, total in (("Parser", ["Parser::next", "Parser::skip"], 85), ("main", ["main"], 100)):
        answer = hot_methods(nfr, file, "--function", name)
        assert (answer["matches"], answer["total"]) == (matches, total)
    assert "did you mean 'next'" in nfr("view", "hot-methods", "--function", "nexr", file).stderr


def test_a_result_says_what_time_it_covers(nfr, file):
    def text(*arguments):
        result = nfr(*arguments, file, env={"TZ": "UTC"})
        return result.stdout + result.stderr

    for command in ("view hot-methods", "view types", "export", "flame -o -", "report -o -"):
        window = text(*command.split(), "--begin", "2s", "--end", "5s")
        assert "1970-01-01 00:00:02 to 00:00:05 UTC (3.00 s of 10.00 s, from 2.00 s on)" in window, command
        missed = text(*command.split(), "--begin", "1m")
        assert "outside the recording, which covers 1970-01-01 00:00:00 to 00:00:10 UTC" in missed, command
    answer = hot_methods(nfr, file, "--begin", "2s")
    assert (answer["begin"], answer["end"]) == ("1970-01-01T00:00:02Z", "1970-01-01T00:00:10Z")


def test_pprof_has_ids_in_order_and_its_windows_time_and_types(nfr, file):
    def export(*options):
        return read_pprof(nfr("export", "--format", "pprof", *options, file, text=False).stdout)

    window, empty = export("--begin", "2s", "--end", "5s"), export("--thread", "none")
    assert (window.time, window.duration) == (2e9, 3e9)
    assert [ids == list(range(1, len(ids) + 1)) and len(ids) > 1 for ids in window.ids] == [True] * 3
    assert empty.totals == {"samples/count": 0, "cpu/nanoseconds": 0}


def test_idle_threads_can_be_hidden(nfr, tmp_path):
    made = MadeUp()
    made.wall(["pool", "epoll_wait"], made.thread("idle", 101), 0, 10)
    made.wall(["spin"], made.thread("busy", 102), 0, 10, "running")
    made.wall(["stuck", "libc.so.6|__lll_lock_wait"], made.thread("blocked", 103), 0, 10)
    server = made.thread("server", 104)
    made.wall(["serve", "libc.so.6|read"], server, 0, 8).wall(["serve", "epoll_wait"], server, 8, 10)
    file = made.write(tmp_path / "made.jfr")
    rows = hot_methods(nfr, file, "--wall", "--hide-idle", "--by", "thread", "--end", "5s")["rows"]
    assert sorted(row["thread"] for row in rows) == ["blocked", "busy", "server"]
    functions, _, callers = nfr("view", "hot-methods", "--wall", file).stdout.partition(
        "Innermost own function"
    )
    assert ("read" in functions, "serve" in functions, "serve" in callers) == (True, False, True)


def test_an_interpreters_own_frames_are_hidden_between_its_functions(nfr, tmp_path):
    evaluate = Frame("_PyEval_EvalFrameDefault", "python3", is_hidden=True)
    handle, crunch = (
        Frame(name, "/srv/app.py", line=line, language="python")
        for name, line in (("handle", 4), ("Job.crunch", 17))
    )
    made = MadeUp().samples(["_start", evaluate, handle, evaluate, crunch, evaluate], 70)
    made.samples(["_start", evaluate, handle, crunch._replace(line=18), evaluate, "libz.so|deflate"], 20)
    file = made.samples(["_start", Frame("Py_Initialize", "python3", is_hidden=True)], 10).write(
        tmp_path / "py.jfr"
    )
    assert collapsed(nfr, file) == {
        ("_start", "handle", "Job.crunch"): 70,
        ("_start", "handle", "Job.crunch", "deflate"): 20,
        ("_start", "Py_Initialize"): 10,
    }
    assert hot_methods(nfr, file, "--native")["rows"][0]["function"] == evaluate.name
    first = hot_methods(nfr, file)["rows"][0]
    assert (first["function"], first["file"], first["line"], first["self"]) == (
        "Job.crunch",
        "/srv/app.py",
        17,
        70,
    )
    assert re.search(r"Job.crunch +/srv/app.py:17\n", nfr("view", "hot-methods", file).stdout)
    [row] = json.loads(nfr("view", "ExecutionSample", "--json", "--limit", 1, file).stdout)["rows"]
    assert "Job.crunch" in row["stackTrace"]
