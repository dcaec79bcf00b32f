"""The programs of test/hosts behave under the recorder as they do alone, and leave samples."""

import os
from pathlib import Path

import pytest

from always_on import START, environment, library
from attached import require
from recordings import collapsed
from runners import wait_until

HOSTS = sorted(source.stem for source in (Path(__file__).parents[1] / "hosts").glob("*.c*"))
ROUNDS = int(os.environ.get("NFR_HOST_ROUNDS", "1"))
SKIPPED = 77
BEYOND_THE_AGENT = {
    "raw_signal_calls": "it collects signals by direct system calls, so no sampler can hide its signal",
    "seccomp_no_signals": "its seccomp filter forbids the return from any signal handler",
}


def by_record(nfr, host: Path, file: Path):
    return nfr("record", "-i", "1ms", "-o", file, "--", host)


def with_hooks(nfr, host: Path, file: Path):
    return nfr(
        "record", "-i", "1ms", "--alloc=4k", "--locks=10us", "--io=0", "--sockets=0", "-o", file, "--", host
    )


def by_variable(nfr, host: Path, file: Path):
    options = f"{START}:filename={file},method-profiling=max"
    result = nfr.run(host, env=environment(file.parent, LD_PRELOAD=library(nfr), NFR_OPTIONS=options))
    # A host that skips its exit handlers does not wait for the recorder.
    wait_until(lambda: not any(file.parent.glob("????_??_??_*")), "the recorder has left")
    return result


def from_outside(*options: str):
    def start(nfr, host: Path, file: Path):
        require(nfr, options[1])
        return nfr("record", "-i", "1ms", "-o", file, *options, "--", host)

    return start


OUTSIDE = {
    "kernel": from_outside("--source", "kernel"),
    "kernel-wall": from_outside("--source", "kernel", "--wall"),
    "suspend": from_outside("--source", "suspend"),
}
each_start = pytest.mark.parametrize("start", [by_record, by_variable, with_hooks])


def check_recorded(start, nfr, host: Path, directory: Path) -> None:
    for round_number in range(ROUNDS):
        file = directory / f"{round_number}.jfr"
        result = start(nfr, host, file)
        if result.returncode == SKIPPED:
            pytest.skip(result.stdout.strip())
        assert (result.returncode, result.stdout) == (0, f"ok {host.name}\n"), result.stderr
        # A message of nfr's starts with its name, and its further lines are indented.
        assert result.stderr.startswith("nfr: ")
        assert [line for line in result.stderr.splitlines() if not line.startswith(("nfr: ", "    "))] == []
        assert sum(collapsed(nfr, file).values()) > 0, result.stderr


@each_start
@pytest.mark.parametrize("name", HOSTS)
def test_host_is_unharmed(name, start, build, unprivileged):
    if name in BEYOND_THE_AGENT:
        pytest.skip(f"{name} is beyond the agent: {BEYOND_THE_AGENT[name]}")
    if name == "descriptor_passing":
        # The kernel counts the descriptors in flight by user, and so would count those of other tests.
        unprivileged.use_own_user()
    check_recorded(
        start, unprivileged, unprivileged.copy(build / "test" / "hosts" / name), unprivileged.directory
    )


@pytest.mark.parametrize("way", OUTSIDE)
@pytest.mark.parametrize("name", HOSTS)
def test_host_is_unharmed_from_outside(name, way, build, unprivileged):
    host = unprivileged.copy(build / "test" / "hosts" / name)
    check_recorded(OUTSIDE[way], unprivileged, host, unprivileged.directory)


@each_start
@pytest.mark.skipif(os.geteuid() != 0, reason="only root has privileges to drop")
def test_host_that_gives_up_root_is_unharmed(start, build, nfr, tmp_path):
    check_recorded(start, nfr, build / "test" / "hosts" / "drop_privileges", tmp_path)
