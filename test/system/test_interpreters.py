"""Python's and Ruby's own functions stand among the native frames, with the right names and lines."""

import os
import re
import signal
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from attached import Attachment, require, running
from interpreted import PROGRAMS, Stage, own_functions, seconds_spent
from recorded import program
from recordings import collapsed

PAIR_SAMPLES = int(os.environ.get("NFR_PAIR_SAMPLES", "4000"))


@pytest.fixture(params=PROGRAMS, ids=lambda path: "-".join(Path(path).parts[-3::2]))
def stage(request, unprivileged, build):
    return Stage(unprivileged, build, request.param)


def attached_to(stage, order, *options):
    with running(stage.nfr, *stage.command) as target:
        require(stage.nfr, "suspend", target.pid)
        attachment = Attachment(stage.nfr, target.pid, stage.nfr.directory, "-i", "1ms", *options)
        answer = target.ask(order)
        return attachment.interrupt(), answer, attachment.greeting


def played(stage, how, order):
    if how == "attached":
        return attached_to(stage, order)[:2]
    recorded = stage.record(order)
    return recorded, recorded.result.stdout


def has_in_order(stack, *functions):
    rest = iter(stack)
    return all(function in rest for function in functions)


def check_split(stage, recorded, output):
    truth = seconds_spent(output)
    lines = {number: mark for mark in ("first", "second") for number in stage.lines_marked(mark)}
    counts = Counter()
    for stack in stage.stacks(recorded):
        if leaf := next((frame for frame in reversed(stack) if frame.is_interpreted), None):
            counts.update([leaf.function, lines.get(leaf.line)] if leaf.owner == str(stage.script) else [])

    def shares(amounts):
        total = sum(amounts[name] for name in ("price", "größe", "two_loops"))
        return {name: amounts[name] / total for name in truth}

    assert shares(counts) == pytest.approx(shares(truth), abs=0.03)
    assert stage.failed_share(recorded) < 0.005


@pytest.mark.parametrize("how", ["launched", "attached"])
def test_split_by_function_and_line(stage, how):
    check_split(stage, *played(stage, how, "split 1"))


@pytest.mark.parametrize("how", ["launched", "attached"])
def test_frames_stand_among_the_native_ones(stage, how):
    recorded, _ = played(stage, how, "nested 0.6")
    paths = [
        ("nested", "repeat", "call_back", "called_back", "spin"),
        ("generator", "spin"),
        ("coroutine", "awaited", "spin"),
        ("in_thread", "repeat", "spin"),
    ]
    spinning = [own for stack in stage.stacks(recorded) if (own := own_functions(stack))[-1:] == ["spin"]]
    found = [next((path for path in paths if has_in_order(own, *path)), tuple(own)) for own in spinning]
    assert set(found) == set(paths)
    assert len(found) > 400
    assert stage.failed_share(recorded) < 0.01


def test_the_interpreters_own_frames_show_on_request(stage):
    recorded = stage.record("deep 0.2")
    is_deep = re.compile(r"(Object#)?descend$").match

    def between(stacks):
        stack = max(stacks, key=stacks.get)
        assert sum(map(bool, map(is_deep, stack))) == 101
        first = next(index for index, name in enumerate(stack) if name in ("<module>", "<main>"))
        return stack[first:]

    plain, native = between(recorded.stacks), between(collapsed(stage.nfr, recorded.file, "--native"))
    assert plain[-1].endswith("spin") and len(plain) < 110
    assert len(native) > len(plain) and has_in_order(native, *plain)


def test_no_impossible_stack(stage):
    recorded = stage.record(f"pairs {PAIR_SAMPLES / 9000}", "-i", "100us")
    assert recorded.samples > PAIR_SAMPLES
    tails = Counter()
    for stack, count in recorded.stacks.items():
        own = [name.removeprefix("Object#") for name in stack]
        tails[tuple(name for name in own if re.fullmatch(r"alternate|(left|right)(_inner)?", name))] += count
    sides = [("alternate", side, f"{side}_inner") for side in ("left", "right")]
    assert set(tails) == {side[:depth] for side in sides for depth in range(4)}
    assert stage.failed_share(recorded) < 0.005


def test_code_that_comes_and_goes_keeps_its_names(stage):
    recorded = stage.record("fresh 1.5", "-i", "500us")
    checked = 0
    for stack in stage.stacks(recorded):
        fresh = [frame for frame in stack if frame.owner.startswith("fresh_") or "inner_" in frame.name]
        if not fresh or not fresh[0].is_interpreted:
            continue
        n = int(re.search(r"\d+", fresh[0].owner)[0])
        lines = {f"inner_{n}": n + 1, f"outer_{n}": n + 2}
        assert {frame.owner for frame in fresh if frame.is_interpreted} == {fresh[0].owner}
        named = [(frame.function, frame.line) for frame in fresh[1:] if frame.is_interpreted]
        assert named == list(reversed(lines.items()))[: len(named)]
        checked += len(named) == 2
    assert checked > 50
    assert stage.failed_share(recorded) < 0.005


def test_waiting_for_the_global_lock_is_named(stage):
    recorded = stage.record("contend 0.8", "--wall", "-i", "5ms")
    label = "[waiting for GVL]" if stage.is_ruby else "[waiting for GIL]"
    waiting, working, sleeping = Counter(), 0, 0
    for stack, time in collapsed(stage.nfr, recorded.file, "--wall").items():
        role = next((role for role in ("in_thread", "sleeper") if any(role in name for name in stack)), None)
        waiting[role] += time if stack[-1] == label else 0
        working += time if role == "in_thread" else 0
        sleeping += time if role == "sleeper" else 0
    assert waiting["in_thread"] > 0.15 * working
    assert waiting["sleeper"] < 0.4 * sleeping


def test_a_crash_shows_the_line_that_called(stage):
    # Ruby catches the fault, and its versions end in different ways.
    status = stage.nfr.run(*stage.command, input="crash 0\n").returncode
    assert -status in (signal.SIGSEGV, signal.SIGABRT)
    recorded = stage.record("crash 0", status=status)
    stack = stage.stacks(recorded, "nfr.Crash")[0]
    assert has_in_order(own_functions(stack), "crash", "write_to_null")
    assert [frame.line for frame in stack if frame.is_interpreted][-1] in stage.lines_marked("crash")


def test_stacks_of_events_and_allocations(stage):
    recorded = stage.record("use_extension 0", "--alloc=64k")
    (event,) = stage.stacks(recorded, "test.FromExtension")
    assert has_in_order(own_functions(event), "use_extension", "commit_event")
    leaks = [
        own
        for stack in stage.stacks(recorded, "nfr.LiveHeap")
        if "leak_blocks" in (own := own_functions(stack))
    ]
    assert leaks and all(has_in_order(own, "use_extension", "leak_blocks") for own in leaks)


def test_an_attach_says_which_source_gives_the_frames(stage):
    recorded, _, greeting = attached_to(stage, "pairs 0.1")
    assert "stop a thread briefly to copy its frames" in greeting + recorded.result.stderr
    require(stage.nfr, "kernel")
    recorded, _, _ = attached_to(stage, "pairs 0.1", "--source", "kernel")
    assert "has native stacks only: the kernel source cannot" in recorded.result.stderr
    assert not any(frame.is_interpreted for stack in stage.stacks(recorded) for frame in stack)


def test_a_stripped_interpreter(stage):
    """Debian's are stripped already, and conda-forge's are not."""
    home = Path(stage.command[0]).parents[1]
    if home == Path("/usr"):
        pytest.skip("the other tests have tried this one, since Debian strips it")
    code = next(home.glob("lib/libruby.so.?.?")) if stage.is_ruby else Path(stage.command[0])
    stripped = stage.nfr.copy(code)
    subprocess.run(["strip", stripped], check=True)
    if stage.is_ruby:
        stage.command = [
            "env",
            f"LD_PRELOAD={stripped}",
            f"LD_LIBRARY_PATH={home}/lib",
            f"RUBYLIB={home}/lib/ruby",
            stage.command[0],
            "--disable-gems",
            stage.script,
        ]
    else:
        stage.command = ["env", f"PYTHONHOME={home}", f"LD_LIBRARY_PATH={home}/lib", stripped, stage.script]
    check_split(stage, *played(stage, "launched", "split 1"))


@pytest.fixture
def embedded(unprivileged, build):
    """Debian's Python, loaded by dlopen, and the path of a copy of its library."""
    stage = Stage(unprivileged, build, "/usr/bin/python3")
    libraries = sorted(Path("/usr/lib").glob("*/libpython3.*.so.1.0"))
    if not libraries:
        pytest.skip("no libpython: run ./configure --install-packages=test")
    library = unprivileged.copy(libraries[-1])
    stage.command = [unprivileged.copy(program(build, "embedder")), library, stage.script]
    return stage, library


def test_python_that_a_program_loads_later(embedded):
    check_split(embedded[0], *played(embedded[0], "launched", "split 1"))


def test_an_unknown_version_is_refused_by_name(embedded):
    stage, library = embedded
    symbols = subprocess.run(["nm", "-D", library], capture_output=True, text=True, check=True).stdout
    # In this library, constants lie at the same offset in the file as in memory.
    minor = int(re.search(r"(\w+) R Py_Version", symbols)[1], 16) + 2
    content = bytearray(library.read_bytes())
    content[minor] = 99
    library.write_bytes(content)
    recorded = stage.record("pairs 0.1")
    assert "Python 3.99 has native stacks only: nfr reads only versions 3.9 to 3.15" in recorded.result.stderr
    assert recorded.through("_PyEval_EvalFrameDefault")
