"""Stacks where unwind data is unusual or missing, where the copy is short, and where mappings mislead."""

import os
import platform
import shutil
import subprocess

import pytest

from attached import Attachment, require
from recorded import SOURCES, read_line, record

pytestmark = pytest.mark.skipif(
    platform.machine() != "x86_64", reason="the programs have x86_64 instructions"
)

TRUNCATED = "[truncated]"
PROGRAMS = SOURCES / "stacks"
NO_TABLES = ["-fno-asynchronous-unwind-tables", "-fno-unwind-tables"]
each_source = pytest.mark.parametrize("source", ["agent", "kernel", "suspend"])


def run(*command, **options):
    if shutil.which(command[0]) is None:
        pytest.skip(f"{command[0]} is not installed; run ./configure --install-packages=test")
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


def recorded_by(source, nfr, directory, *command):
    if source != "agent":
        require(nfr, source)
    return record(nfr, directory, "--source", source, "-i", "1ms", "--", *command)


def paths_to(function, stacks):
    """The frames from main, or from the cut, to the function."""
    found = [stack[: stack.index(function) + 1] for stack in stacks if function in stack]
    return {stack[stack.index("main") if stack[0] == "_start" else 0 :] for stack in found}


def digest_with_debug_frame(directory, compiler, *flags):
    (directory / "rounds.s").write_text(".cfi_sections .debug_frame\n" + (PROGRAMS / "rounds.s").read_text())
    sources = [PROGRAMS / "digest.c", "rounds.s"]
    run(compiler, "-O2", "-g", *NO_TABLES, *flags, "-o", "digest", *sources, cwd=directory)
    return directory / "digest"


@pytest.mark.parametrize(
    "command",
    [
        *(f"gcc -Wa,--gdwarf-cie-version={version}" for version in (1, 3, 4)),
        "gcc -gz=zlib",
        "gcc -gz=zlib-gnu",
        "gcc -static-pie -ffunction-sections -Wl,--gc-sections",
        "clang",
        "clang -gdwarf64",
    ],
)
def test_debug_frame(command, nfr, tmp_path):
    digest = digest_with_debug_frame(tmp_path, *command.split())
    recorded = recorded_by("suspend" if "static" in command else "agent", nfr, tmp_path, digest, 512)
    assert paths_to("rounds", recorded.stacks) == {("main", "digest", "rounds")}


def test_debug_frame_in_a_debug_file(nfr, tmp_path):
    digest = digest_with_debug_frame(tmp_path, "gcc")
    run("objcopy", "--only-keep-debug", "--compress-debug-sections", digest, "digest.debug", cwd=tmp_path)
    run("objcopy", "--strip-all", "--add-gnu-debuglink=digest.debug", digest, cwd=tmp_path)
    paths = paths_to("rounds", recorded_by("agent", nfr, tmp_path, digest, 512, 20).stacks)
    # The first samples are unwound before the file has been read.
    assert paths - {(TRUNCATED, "rounds")} == {("main", "digest", "rounds")}


@pytest.mark.parametrize("version", [3, 4])
def test_eh_frame_of_a_later_version(version, nfr, tmp_path):
    sources = [PROGRAMS / "digest.c", PROGRAMS / "rounds.s"]
    run("gcc", "-O2", f"-Wa,--gdwarf-cie-version={version}", "-o", tmp_path / "digest", *sources)
    recorded = recorded_by("agent", nfr, tmp_path, tmp_path / "digest", 512)
    assert paths_to("rounds", recorded.stacks) == {("main", "digest", "rounds")}


@each_source
@pytest.mark.parametrize("offset", [0, 512])
def test_a_stack_pointer_kept_in_the_red_zone(source, offset, nfr, tmp_path):
    run("gcc", "-O2", "-o", tmp_path / "digest", PROGRAMS / "digest.c", PROGRAMS / "rounds.s")
    recorded = recorded_by(source, nfr, tmp_path, tmp_path / "digest", offset)
    paths = paths_to("rounds", recorded.stacks)
    # The kernel's copy ends at the page of this frame that is never touched.
    cut = {(TRUNCATED, "rounds")} if source == "kernel" else set()
    assert paths and paths - cut <= {("main", "digest", "rounds")}


@pytest.fixture(scope="module", params=["-fomit-frame-pointer", "-fno-omit-frame-pointer", "stripped"])
def stale(request, tmp_path_factory):
    """Stripped, it has names only in its debug file, where unwinding does not look for them."""
    directory = tmp_path_factory.mktemp("stale")
    flags = [] if request.param == "stripped" else [request.param]
    run("gcc", "-O2", "-fno-ipa-cp", *NO_TABLES, *flags, "-o", "stale", PROGRAMS / "stale.c", cwd=directory)
    if not flags:
        run("objcopy", "--only-keep-debug", "stale", "stale.debug", cwd=directory)
        run("objcopy", "--strip-all", "--add-gnu-debuglink=stale.debug", "stale", cwd=directory)
    return directory / "stale"


@pytest.mark.parametrize(
    ("shape", "leaf", "may_be_cut"),
    [
        ("direct", "format_line", False),
        ("again", "format_line", False),
        ("pointer", "format_line", False),
        ("never returns", "serve", False),
        ("endless by pointer", "serve", True),
        ("frameless", "frameless", False),
        ("generated", "[unknown]", False),
        ("generated buffer", "[unknown]", True),
    ],
)
def test_a_finished_call_is_no_caller(shape, leaf, may_be_cut, stale, nfr, tmp_path):
    paths = paths_to(leaf, recorded_by("agent", nfr, tmp_path, stale, shape).stacks)
    assert paths == {("main", "run", leaf)} or (may_be_cut and paths == {(TRUNCATED, leaf)})


def test_a_signal_handler_without_unwind_data(stale, nfr, tmp_path):
    (path,) = paths_to("format_line", recorded_by("agent", nfr, tmp_path, stale, "signal").stacks)
    assert (path[:2], path[-2:]) == (("main", "run"), ("handler", "format_line"))


@pytest.mark.parametrize(
    ("source", "linker"), [("kernel", "bfd"), ("kernel", "lld"), ("kernel", "mold"), ("suspend", "lld")]
)
def test_two_code_segments(source, linker, nfr, tmp_path):
    run(f"ld.{linker}", "--version")
    flags = [f"-fuse-ld={linker}", "-Wl,--section-start=hot_text=0x800000"]
    run("gcc", "-O2", *flags, "-o", tmp_path / "two", PROGRAMS / "segments.c")
    recorded = recorded_by(source, nfr, tmp_path, tmp_path / "two")
    assert paths_to("leaf", recorded.stacks) == {("main", "outer", "leaf")}


@pytest.mark.parametrize("move", ["data", "code"])
def test_anonymous_code_within_a_program(move, nfr, tmp_path):
    run("gcc", "-O2", "-o", tmp_path / "moves", PROGRAMS / "segments.c")
    recorded = recorded_by("kernel", nfr, tmp_path, tmp_path / "moves", move)
    assert paths_to("leaf", recorded.stacks) == {("main", "outer", "leaf")}


@pytest.mark.parametrize("source", ["kernel", "suspend"])
def test_attaching_after_the_code_has_moved(source, nfr, tmp_path):
    run("gcc", "-O2", "-o", tmp_path / "moves", PROGRAMS / "segments.c")
    with nfr.started(tmp_path / "moves", "code", "wait", stdin=subprocess.PIPE) as target:
        assert read_line(target.stdout) == "ready\n"
        require(nfr, source, target.pid)
        attachment = Attachment(nfr, target.pid, tmp_path, "--source", source)
        target.communicate("\n")
        recorded = attachment.wait()
    assert paths_to("leaf", recorded.stacks) == {("main", "outer", "leaf")}


@pytest.fixture(scope="module")
def switches(tmp_path_factory):
    directory = tmp_path_factory.mktemp("go")
    environment = os.environ | {"GOCACHE": str(directory / "cache"), "CGO_ENABLED": "1"}
    run("go", "build", "-o", directory / "switches", SOURCES / "switches.go", env=environment)
    return directory / "switches"


@pytest.mark.parametrize("source", ["kernel", "suspend"])
def test_go_across_switches_of_stacks(source, switches, nfr, tmp_path):
    recorded = recorded_by(source, nfr, tmp_path, switches)
    callers = {
        "in_c_first": "main.first",
        "in_c_second": "main.second",
        "main.inCallback": "main.third",
        "runtime.callers.func1": "main.walksItsStack",
    }
    for function, caller in callers.items():
        stacks = recorded.through(function)
        whole = {stack: count for stack, count in stacks.items() if stack[0] != TRUNCATED}
        assert all(stack[:4] == ("runtime.goexit", "runtime.main", "main.main", caller) for stack in whole)
        assert sum(whole.values()) >= 0.9 * sum(stacks.values()), function


@pytest.mark.parametrize("algorithm", ["sha512", "-evp aes-256-gcm", "rsa2048"])
def test_openssl(algorithm, nfr, tmp_path):
    run("openssl", "version")
    command = ["openssl", "speed", "-seconds", 1, "-bytes", 8192, *algorithm.split()]
    recorded = record(nfr, tmp_path, "-i", "1ms", "--", *command)
    cut = sum(count for stack, count in recorded.stacks.items() if stack[0] == TRUNCATED)
    assert recorded.samples >= 100
    assert cut <= 0.005 * recorded.samples
