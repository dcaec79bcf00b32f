"""A start that fails, at whichever step, leaves nothing behind."""

import contextlib
import os
import shutil
from collections import Counter
from pathlib import Path

import pytest

from recorded import program
from runners import wait_until
from survival import Service, environment, failing, start_flag, thread_numbers

# The first file is the trial of the dump's, the second a chunk. A chunk's header is a write of its own.
STEPS = [("sysconf", 0), ("mkdir", 0), ("open", 0), ("open", 1), ("write", 0), ("write", 1)]
UNUSABLE = ["/proc/nfr/out.jfr", "/dev/null/out.jfr"]


def library_that_starts_recorder_with(shim: Path, library: Path, recorder: Path) -> Path:
    """The agent runs the nfr beside it, and keeps the program's preloads from it."""
    for name in ("bin", "lib"):
        (shim.parent / name).mkdir()
    script = shim.parent / "bin" / "nfr"
    script.write_text(f'#!/bin/sh\nLD_PRELOAD="{shim}" exec "{recorder}" "$@"\n')
    script.chmod(0o755)
    return Path(shutil.copy(library, shim.parent / "lib"))


def refused_start(nfr, directory: Path, flags: list[str], by_variable: bool, **variables: object) -> str:
    command = ["touch", "ran"]
    if by_variable:
        library = nfr.path.parent.parent / "lib" / "libnfr.so"
        if shim := variables.get("LD_PRELOAD"):
            library = library_that_starts_recorder_with(shim, library, nfr.path)
        variables |= {"LD_PRELOAD": library, "NFR_OPTIONS": " ".join(flags)}
    else:
        command = [nfr.path, *flags, *command]
    # The pipes close only when no process is left.
    result = nfr.run(*command, cwd=directory, env=environment(directory, **variables))
    assert result.returncode > 0, result.stderr
    assert "cannot" in result.stderr
    assert list(directory.rglob("*")) == [directory / "tmp"]
    return result.stderr


@pytest.mark.parametrize("by_variable", [False, True], ids=["flag", "variable"])
@pytest.mark.parametrize(("call", "after"), [*STEPS, ("socket", 0)])
def test_a_failed_call_stops_the_start(nfr, tmp_path, call, after, by_variable):
    (tmp_path / "marker").touch()
    flags = [start_flag("filename=out.jfr")]
    refused_start(nfr, tmp_path / "run", flags, by_variable, **failing(tmp_path, call, after))
    assert (tmp_path / "marker").stat().st_size > 0


def test_a_failed_fork_stops_the_start(nfr, tmp_path):
    (tmp_path / "marker").touch()
    assert "touch" in refused_start(nfr, tmp_path / "run", [start_flag()], False, **failing(tmp_path, "fork"))


@pytest.mark.parametrize("by_variable", [False, True], ids=["flag", "variable"])
@pytest.mark.parametrize("path", UNUSABLE)
@pytest.mark.parametrize("option", ["StartFlightRecording:filename", "FlightRecorderOptions:repository"])
def test_an_unusable_path_stops_the_start(nfr, tmp_path, option, path, by_variable):
    flags = [start_flag("filename=first.jfr"), f"-XX:{option}={path}"]
    assert path in refused_start(nfr, tmp_path, flags, by_variable)


def test_a_repository_is_not_preserved_for_a_start_that_failed(nfr, tmp_path):
    flags = [
        "-XX:FlightRecorderOptions:preserve-repository=true",
        start_flag(),
        start_flag(f"filename={UNUSABLE[0]}"),
    ]
    assert UNUSABLE[0] in refused_start(nfr, tmp_path, flags, False)


def open_files(pid: int) -> Counter:
    files = Counter()
    for descriptor in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            files[os.readlink(descriptor)] += 1
    return files


@pytest.mark.parametrize(("call", "after"), STEPS)
def test_a_failed_command_rolls_back(nfr, build, jdk25, tmp_path, call, after):
    flags = [start_flag("name=first,disk=false,filename=first.jfr")]
    with Service(
        nfr, tmp_path, flags, [program(build, "churn")], **failing(tmp_path, call, after)
    ) as service:

        def state() -> tuple:
            return service.command("JFR.check"), set(tmp_path.rglob("*"))

        before = state()
        open_before = open_files(service.recorder)
        (tmp_path / "marker").touch()
        failed = service.attempt("JFR.start", "name=second", "filename=second.jfr")
        assert (tmp_path / "marker").stat().st_size > 0
        (tmp_path / "marker").unlink()
        assert failed.returncode != 0
        assert "cannot" in failed.stdout + failed.stderr
        assert state() == before
        # A command's connection closes a moment after its answer.
        wait_until(lambda: open_files(service.recorder) <= open_before, "the new descriptors to close")

        assert "recording 2" in service.command("JFR.start", "name=second", "filename=second.jfr")
        service.wait_for_lines(3)
        assert service.finish() == 0
    events = jdk25.events(tmp_path / "first.jfr", "jdk.ThreadEnd", "jdk.DataLoss")
    assert thread_numbers(events) == list(range(len(service.lines())))
    assert "jdk.DataLoss" not in {event["type"] for event in events}
    assert nfr("summary", tmp_path / "second.jfr").returncode == 0
    assert not list(service.repositories.iterdir())
