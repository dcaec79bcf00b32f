"""A crash is recorded with its stack, and is otherwise what it would have been."""

import os
import resource
import signal
import subprocess
from pathlib import Path

import pytest

from recorded import functions, of_type, program
from runners import wait_until
from survival import environment, start_flag

FAULTS = {
    "segv": "SIGSEGV",
    "overflow": "SIGSEGV",
    "null_call": "SIGSEGV",
    "bus": "SIGBUS",
    "ill": "SIGILL",
    "fpe": "SIGFPE",
    "abort": "SIGABRT",
}


def limit_sizes() -> None:
    # Only a core file in the working directory is the test's to make.
    is_local = Path("/proc/sys/kernel/core_pattern").read_text()[0] not in "|/@"
    most = resource.getrlimit(resource.RLIMIT_CORE)[1]
    resource.setrlimit(resource.RLIMIT_CORE, (most if is_local else 0, most))
    resource.setrlimit(resource.RLIMIT_STACK, (1 << 20, 1 << 20))


def outcome(directory: Path, command: list[object], **variables: object) -> tuple[int, str]:
    """The whole wait status, with its core-dump flag, and the output."""
    variables = environment(directory, **variables)
    with (directory / "out").open("w") as out:
        process = subprocess.Popen(command, cwd=directory, env=variables, stdout=out, preexec_fn=limit_sizes)
    try:
        wait_until(
            lambda: os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT), "the crash"
        )
        # Before Linux 6.15, only a zombie tells others how it ended.
        wait_until(lambda: not list((directory / "tmp").iterdir()), "the recorder to finish")
    finally:
        os.kill(process.pid, signal.SIGKILL)
        process.returncode = status = os.waitpid(process.pid, 0)[1]
    for core in directory.glob("core*"):
        core.unlink()
    return status, (directory / "out").read_text()


def run_both_ways(build: Path, directory: Path, *arguments: str) -> int:
    command = [program(build, "crash"), *arguments]
    plain = outcome(directory, command)
    preload = {"LD_PRELOAD": build / "lib" / "libnfr.so", "NFR_OPTIONS": start_flag()}
    assert outcome(directory, command, **preload) == plain, arguments
    return plain[0]


CASES = [
    *((fault, thread, "none") for fault in FAULTS for thread in ("main", "thread")),
    *((fault, "main", "raise") for fault in ("segv", "fpe", "abort")),
    *((fault, "thread", "abort") for fault in ("overflow", "bus", "abort")),
    *((fault, "thread", "return") for fault in ("null_call", "ill", "abort")),
    ("overflow", "main", "return"),
]


@pytest.mark.parametrize(("fault", "thread", "handler"), CASES)
def test_the_crashing_stack_is_recorded(build, jdk25, tmp_path, fault, thread, handler):
    name = "SIGABRT" if handler == "abort" else FAULTS[fault]
    assert os.WTERMSIG(run_both_ways(build, tmp_path, fault, thread, handler)) == signal.Signals[name]
    (dump,) = tmp_path.glob("*.jfr")
    events = jdk25.events(dump, "nfr.Crash", "jdk.Shutdown", stack_depth=16)
    (shutdown,) = of_type(events, "jdk.Shutdown")
    assert f"Killed by {name}" in shutdown["reason"]
    crashes = of_type(events, "nfr.Crash")
    # A handler that answers an abort with another makes two.
    assert [crash["signal"] for crash in crashes] in ([name], [name] * (2 if fault == "abort" else 1))
    for event in (*crashes, shutdown):
        assert event["eventThread"]["osName"] == thread
        assert ("overflow" if fault == "overflow" else "commit_fault") in functions(event)


@pytest.mark.parametrize("fault", ["segv", "overflow", "bus", "fpe"])
def test_a_handled_fault_leaves_no_dump(build, tmp_path, fault):
    assert run_both_ways(build, tmp_path, fault, "thread", "recover") == 0
    assert not list(tmp_path.glob("*.jfr"))


def test_a_handled_fault_is_no_crash(nfr, build, jdk25, tmp_path):
    command = [nfr.path, start_flag("filename=end.jfr"), program(build, "crash"), "segv", "main", "recover"]
    assert outcome(tmp_path, command)[0] == 0
    assert [event["type"] for event in jdk25.events(tmp_path / "end.jfr", "nfr.Crash", "jdk.Shutdown")] == [
        "jdk.Shutdown"
    ]


@pytest.mark.parametrize("fault", FAULTS)
def test_the_flag_passes_the_signal_on(nfr, build, tmp_path, fault):
    command = [program(build, "crash"), fault, "thread", "raise"]
    status, output = outcome(tmp_path, command)
    recorded_status, recorded_output = outcome(tmp_path, [nfr.path, start_flag(), *command])
    # The core dump is the program's, so nfr's own status does not claim one.
    assert (recorded_status, recorded_output) == (os.WTERMSIG(status), output)
    assert len(list(tmp_path.glob("*.jfr"))) == 1
