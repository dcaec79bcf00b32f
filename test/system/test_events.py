"""The program's own events, as the JDK reads them."""

import re
import sys
from pathlib import Path

import pytest

from always_on import library
from emitting import own_events
from recorded import functions, of_type, program, record, seconds

EXAMPLES = Path(__file__).parents[2] / "doc" / "examples"


def emit(nfr, build, directory, *arguments):
    return record(nfr, directory, "--", program(build, "emit"), *arguments)


def fields(event):
    return {
        name: value
        for name, value in event.items()
        if name not in ("startTime", "duration", "eventThread", "stackTrace")
    }


@pytest.fixture(scope="module")
def kinds(nfr, build, tmp_path_factory):
    return emit(nfr, build, tmp_path_factory.mktemp("kinds"), "kinds").file


def test_values_and_units_and_a_type_from_mid_chunk(jdk, kinds):
    assert "Chunks: 1\n" in jdk.jfr("summary", kinds)
    text = jdk.jfr("print", "--events", "test.*", kinds)
    for line in (
        "least = -7",
        "real = 2.5",
        "truth = true",
        'text = "größe"',
        "size = 4.0 kB",
        "share = 25.00%",
        "place = 0x0000ABC0",
        'text = "late"',
    ):
        assert f"  {line}\n" in text
    assert re.search(r"wait = 1\.50+ ms", text)
    assert seconds(of_type(jdk.events(kinds, "test.Kinds"), "test.Kinds")[0]["duration"]) >= 0.03
    declared = jdk.jfr("metadata", "--events", "test.Kinds", kinds)
    for note in (
        '@Label("All Kinds")',
        '@Description("Of each one")',
        '@Category({"Tests", "Kinds"})',
        '@Label("The Least")',
        "@Unsigned",
    ):
        assert note in declared


def test_the_views_show_them(nfr, jdk25, kinds):
    for text in (
        jdk25.jfr("view", "--width", "250", "test.Kinds", kinds),
        nfr("view", "--width", "250", "test.Kinds", kinds).stdout,
    ):
        assert all(
            part in text for part in ("All Kinds", "The Least", "größe", "1.50 ms", "4.0 kB", "25.00%")
        ), text
    assert "late" in jdk25.jfr("view", "test.Late", kinds)


def test_names_are_mapped_or_refused(nfr, jdk, build, tmp_path):
    recorded = emit(nfr, build, tmp_path, "names")
    causes = [
        "are reserved",
        "a type's name needs",
        "a field's name needs",
        "defined differently",
        "the same name",
    ]
    assert all(cause in line for cause, line in zip(causes, recorded.result.stdout.splitlines(), strict=True))
    events = {
        event["type"]: fields(event["values"])
        for event in jdk.events(recorded.file)
        if not event["type"].startswith(("jdk.", "nfr."))
    }
    assert events == {
        "my_app._1st.__.new_": {"the_field": "my-app.1st..new"},
        "class_": {"the_field": "class"},
        "gr____e": {"the_field": "größe"},
        "a_b_c": {"the_field": "a b;c"},
        "test.Reserved": {"duration_": "kept"},
        "test.Disputed": {"first": "either"},
        "test.Disputed_2": {"second": "either"},
    }


def test_odd_strings_are_safe(nfr, jdk25, build, tmp_path):
    file = emit(nfr, build, tmp_path, "strings").file
    events = of_type(jdk25.events(file, "test.Text"), "test.Text")
    expected = [None, "", "a\ufffd\ufffdz", "a\0b", "€" * (16384 // 3) + "…", None]
    assert sorted(map(repr, (event["text"] for event in events))) == sorted(
        map(repr, expected + ["abcdefghijklmnopqrs"[:n] for n in range(1, 20)])
    )


def test_the_cpp_header(nfr, build, tmp_path):
    recorded = record(nfr, tmp_path, "--set", "cpp.Step#stackTrace=true", "--", program(build, "emit_cpp"))
    assert recorded.result.stdout == "4\n"
    (everything,) = own_events(nfr, recorded.file, "cpp.Everything")
    assert "duration" not in everything
    assert fields(everything) == {
        "owned": "x" * 40,
        "view": "",
        "nothing": None,
        "truth": True,
        "big": 2**64 - 1,
        "colour": 1,
        "real": 0.5,
        "wait": "PT1.5S",
        "size": 2048,
        "share": 0.25,
        "place": 0xABC0,
    }
    scope, handed_over = own_events(nfr, recorded.file, "cpp.Step")
    assert [(step["number"], seconds(step["duration"]) >= 0.02) for step in (scope, handed_over)] == [
        (1, True),
        (2, True),
    ]
    assert scope["eventThread"]["osThreadId"] != handed_over["eventThread"]["osThreadId"]
    assert functions(scope)[0] == "_start" and "main" in functions(scope)
    assert not handed_over["stackTrace"]["truncated"]
    assert len(own_events(nfr, recorded.file, "cpp.Empty")) == 1


def test_what_is_off_is_never_evaluated(nfr, build, tmp_path):
    assert nfr.run(program(build, "emit_cpp")).stdout == "0\n"
    recorded = record(
        nfr,
        tmp_path,
        "--set",
        "*#enabled=false",
        "--set",
        "Empty#enabled=true",
        "--",
        program(build, "emit_cpp"),
    )
    assert recorded.result.stdout == "1\n"


def test_a_periodic_callback_runs_when_polled(nfr, build, tmp_path):
    file = emit(nfr, build, tmp_path, "periodic").file
    assert [event["count"] for event in own_events(nfr, file, "app.Tick")] == [1, 2, 3]


def test_python_defines_events_through_ctypes(nfr, tmp_path):
    file = record(nfr, tmp_path, "--", sys.executable, EXAMPLES / "events.py", library(nfr)).file
    assert [fields(event) for event in own_events(nfr, file, "python.fetch")] == [
        {"url": "/größe", "attempt": n, "patience": 0.01} for n in (1, 2, 3)
    ]


def test_the_headers_are_clean_in_old_languages(nfr, tmp_path):
    include = Path(__file__).parents[2] / "src" / "share" / "include"
    (tmp_path / "use.c").write_text('#include <nfr.h>\nnfr_field fields[] = {{"path", NFR_STRING}};\n')
    strict = ["-fsyntax-only", "-Wall", "-Wextra", "-pedantic", "-Werror", f"-I{include}"]
    for command in (
        ["gcc", "-std=c99", *strict, tmp_path / "use.c"],
        ["gcc", "-std=c99", f"-I{include}/without_jfr", *strict, tmp_path / "use.c"],
        ["g++", "-std=c++17", *strict, Path(__file__).parents[1] / "programs" / "emit_cpp.cpp"],
    ):
        result = nfr.run(*command)
        assert result.returncode == 0, result.stderr
