"""The views and the filters, held against the events that the JDK reads from the same recording."""

import json
import re
import sys
from collections import Counter
from datetime import datetime

import pytest

from recorded import functions, of_type, program, record
from recordings import collapsed

_NAMED_THREAD = """
import ctypes, threading, time
def work():
    ctypes.CDLL(None).prctl(15, b"helper")
    while time.thread_time() < 0.3: pass
thread = threading.Thread(target=work)
thread.start()
thread.join()
time.sleep(0.8)
"""


@pytest.fixture(scope="module")
def file(nfr, build, tmp_path_factory):
    script = '"$1" 0.5 & "$2" -c "$3"; wait'
    command = ["sh", "-c", script, "sh", program(build, "split"), sys.executable, _NAMED_THREAD]
    return record(nfr, tmp_path_factory.mktemp("views"), "--wall", "--", *command).file


@pytest.fixture(scope="module")
def events(jdk25, file):
    return jdk25.events(file)


def view(nfr, *arguments):
    result = nfr("view", "--json", *arguments)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def test_every_view_has_a_text_and_json_and_the_jdks_name(nfr, jdk25, file):
    names = re.search(r"Views:(.*?)\n\n", nfr("help", "view").stdout, re.DOTALL)[1].split()
    views = view(nfr, "all-views", file)
    assert [each["view"] for each in views] == names
    may_be_empty = ("allocation-", "cont", "environment-", "file-", "socket-", "leaks", "locks", "io")
    assert not [
        each["view"] for each in views if not each["rows"] and not each["view"].startswith(may_be_empty)
    ]
    unlisted = {"types", "cpu-information", "native-libraries", "startup", "leaks", "locks", "io"}
    assert set(names) - unlisted <= set(jdk25.jfr("help", "view").split())
    text = nfr("view", "all-views", file).stdout
    assert all(each.get("title", "Hot methods") in text for each in views)
    assert not re.search(r"Java|JVM\b", text)


def test_views_add_up_the_events(nfr, file, events):
    assert {row["name"]: row["count"] for row in view(nfr, "types", file)["rows"]} == Counter(
        x["type"] for x in events
    )
    loads = [load["machineTotal"] for load in of_type(events, "jdk.CPULoad")]
    [row] = view(nfr, "cpu-load", file)["rows"]
    expected = [min(loads), sum(loads) / len(loads), max(loads)]
    assert [row[f"machine_total_{x}"] for x in ("minimum", "average", "maximum")] == pytest.approx(expected)
    [cpu] = of_type(events, "jdk.CPUInformation")
    assert f"\nNumber of Cores: {cpu['cores']}\n" in nfr("view", "system-information", file).stdout
    settings = {row["event_type"]: row["period"] for row in view(nfr, "active-settings", file)["rows"]}
    assert settings["Method Profiling Sample"] == "10 ms"
    [helper] = [row for row in view(nfr, "thread-start", file)["rows"] if row["thread"] == "helper"]
    assert helper["duration"] >= 0.3e9


def test_any_event_type_is_a_table(nfr, file, events):
    libraries = of_type(events, "jdk.NativeLibrary")
    rows = view(nfr, "NativeLibrary", file)["rows"]
    assert Counter((x["name"], x["baseAddress"]) for x in rows) == Counter(
        (x["name"], x["baseAddress"]) for x in libraries
    )
    lines = nfr(
        "view", "--width", 80, "--limit", 3, "--truncate", "beginning", "jdk.NativeLibrary", file
    ).stdout.splitlines()
    assert (len(lines), lines[-1]) == (9, f"... and {len(rows) - 3} more rows; --limit 0 shows all.")
    assert max(map(len, lines)) <= 80
    assert " ..." in lines[5]
    assert "No events found for 'Crash'" in nfr("view", "Crash", file).stdout
    result = nfr("view", "CPULaod", file)
    assert (result.returncode, result.stdout) == (2, "")
    assert "did you mean 'CPULoad'" in result.stderr


def test_callers_and_callees(nfr, file):
    stacks = collapsed(nfr, file)
    answer = view(nfr, "hot-methods", "--function", "main", file)
    assert answer["total"] == sum(count for stack, count in stacks.items() if "main" in stack)
    for key, step in (("callers", -1), ("callees", 1)):
        expected = Counter()
        for stack, count in stacks.items():
            if "main" in stack[:-1] or (step < 0 and "main" in stack):
                expected[stack[stack.index("main") + step]] += count
        assert {row["function"]: row["total"] for row in answer[key]} == expected
    assert re.search(
        r"Called by.*\n.*\n(.*\n)*.*Calls.*\n.*sixty",
        nfr("view", "hot-methods", "--function", "main", file).stdout,
    )
    assert "did you mean 'sixty'" in nfr("view", "hot-methods", "--function", "sixtv", file).stderr


def test_filters_pick_the_same_samples_in_every_command(nfr, file, events):
    samples = of_type(events, "jdk.ExecutionSample")
    pid = next(x["sampledThread"]["osProcessId"] for x in samples if "sixty" in functions(x))
    middle = sorted(x["startTime"] for x in samples)[len(samples) // 2][:23] + "Z"

    def is_late(sample):
        return datetime.fromisoformat(sample["startTime"]) >= datetime.fromisoformat(middle)

    cases = {
        ("--thread", "help*"): lambda x: x["sampledThread"]["javaName"] == "helper",
        ("--process", "split"): lambda x: x["sampledThread"]["osProcessId"] == pid,
        ("--process", pid, "--exclude", "sixt"): lambda x: (
            x["sampledThread"]["osProcessId"] == pid and "sixty" not in functions(x)
        ),
        ("--include", "th*rty", "--include", "libc.so.6"): lambda x: "thirty" in functions(x),
        ("--begin", middle): is_late,
        ("--end", middle): lambda x: not is_late(x),
    }
    for options, accepts in cases.items():
        expected = sum(map(accepts, samples))
        assert 0 < expected < len(samples), options
        answer = view(nfr, "hot-methods", *options, file)
        assert (answer["samples"], answer["filtered_samples"]) == (expected, len(samples) - expected), options
        assert sum(collapsed(nfr, file, *options).values()) == expected, options
        assert len(view(nfr, "ExecutionSample", *options, file)["rows"]) == expected, options
        assert nfr("print", *options, file).stdout.count("jdk.ExecutionSample {") == expected, options
    assert "No sample passes the filters" in nfr("view", "hot-methods", "--thread", "none", file).stdout


@pytest.mark.parametrize("time", ["300ms", "-900ms"])
def test_a_time_splits_the_waits_that_span_it(nfr, file, time):
    def total(*options):
        return view(nfr, "hot-methods", "--wall", *options, file)["samples"]

    before, after = total("--end", time), total("--begin", time)
    assert min(before, after) > 0
    assert before + after == pytest.approx(total(), abs=1)
