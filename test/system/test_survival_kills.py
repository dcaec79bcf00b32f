"""Whoever is killed, and whenever, a recording is left. $NFR_KILL_ROUNDS sets how often that is tried."""

import os
import random
import signal
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from recorded import of_type, program
from recordings import collapsed
from runners import wait_until
from survival import FAST, Service, start_flag, thread_numbers

ROUNDS = int(os.environ.get("NFR_KILL_ROUNDS", "9"))
FLUSH_INTERVAL = 0.2
RECORDER_ROUND = 0.1


def seconds_kept_waiting(pid: int) -> float:
    """For a processor: a recorder that does not run cannot flush."""
    file = Path(f"/proc/{pid}/schedstat")
    return int(file.read_text().split()[1]) / 1e9 if file.exists() else 0


def has_half_a_flush(repositories: Path) -> bool:
    """The recorder was killed after it had appended records, and before the chunk's header counted them."""
    chunks = [file.read_bytes() for file in repositories.rglob("*.jfr")]
    return any(len(chunk) > int.from_bytes(chunk[8:16], "big") for chunk in chunks)


def kill_once(nfr, build, directory: Path, seed: int) -> tuple[Path, list[str], float | None]:
    """The recording, what the program printed, and the time until which the recording must be whole."""
    victim = ("program", "recorder", "both")[seed % 3]
    flag = start_flag(f"filename=end.jfr,flush-interval={FLUSH_INTERVAL * 1000:.0f}ms,maxage=1h,{FAST}")
    with Service(nfr, directory, [flag], [program(build, "churn")], by_variable=seed % 2 == 1) as service:
        waited = seconds_kept_waiting(service.recorder)
        time.sleep(random.Random(seed).uniform(0, 1.2))
        whole_until = time.time() - FLUSH_INTERVAL - RECORDER_ROUND
        whole_until -= seconds_kept_waiting(service.recorder) - waited
        if victim != "program":
            service.kill(service.recorder)
        if victim == "recorder":
            service.wait_for_lines(5)
        else:
            service.kill(service.pid)
        status = service.finish()
    assert status == (0 if victim == "recorder" and seed % 2 == 1 else -signal.SIGKILL), (
        seed,
        service.messages(),
    )
    if victim != "program":
        assembled = nfr("assemble", service.repositories, directory / "end.jfr")
        expected = 3 if has_half_a_flush(service.repositories) else 0
        assert assembled.returncode == expected, (seed, assembled.stderr)
    return directory / "end.jfr", service.lines(), None if victim == "program" else whole_until


def test_kills_at_random_moments_lose_at_most_a_flush_interval(nfr, build, jdk25, tmp_path):
    def check(seed: int) -> None:
        file, lines, whole_until = kill_once(nfr, build, tmp_path / str(seed), seed)
        events = jdk25.events(file, "jdk.ThreadEnd", "jdk.Shutdown")
        numbers = thread_numbers(events)
        due = [line for line in lines if whole_until is None or float(line.split()[1]) < whole_until]
        assert numbers == list(range(len(numbers))), seed
        assert len(numbers) >= len(due), seed
        if whole_until is None:
            (shutdown,) = of_type(events, "jdk.Shutdown")
            assert "SIGKILL" in shutdown["reason"], seed

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(check, range(ROUNDS)))


def test_dumps_under_load_lose_and_repeat_nothing(nfr, build, jdk25, tmp_path):
    with Service(
        nfr, tmp_path, [start_flag(f"filename=end.jfr,{FAST}")], [program(build, "churn")]
    ) as service:
        dumps = []
        for number in range(25):
            dumps.append(service.dump(f"{number}.jfr"))
            service.wait_for_lines(number % 3)
        assert service.finish() == 0
    threads = len(service.lines())
    events = jdk25.events(
        tmp_path / "end.jfr", "jdk.Thread*", "jdk.ExecutionSample", "jdk.DataLoss", stack_depth=1
    )
    assert thread_numbers(events) == list(range(threads))
    started = Counter(event["thread"]["osThreadId"] for event in of_type(events, "jdk.ThreadStart"))
    started.pop(service.pid, None)
    assert list(started.values()) == [1] * threads
    assert not of_type(events, "jdk.DataLoss")
    samples = [
        (each["sampledThread"]["osThreadId"], each["startTime"])
        for each in of_type(events, "jdk.ExecutionSample")
    ]
    assert len(set(samples)) == len(samples) > threads
    totals = [Counter(collapsed(nfr, file)) for file in (*dumps, tmp_path / "end.jfr")]
    assert all(earlier <= later for earlier, later in zip(totals, totals[1:], strict=False))
    assert totals[-1].total() == len(samples)


@pytest.mark.parametrize(("number", "by_variable"), [(signal.SIGKILL, False), (signal.SIGTERM, True)])
def test_a_death_leaves_a_dump_that_nobody_asked_for(nfr, build, jdk25, tmp_path, number, by_variable):
    with Service(
        nfr, tmp_path, [start_flag()], [program(build, "churn")], by_variable=by_variable
    ) as service:
        service.kill(service.pid, number)
        assert service.finish() == -number
    (dump,) = tmp_path.glob(f"nfr-pid-{service.pid}-*.jfr")
    (shutdown,) = of_type(jdk25.events(dump, "jdk.Shutdown"), "jdk.Shutdown")
    assert number.name in shutdown["reason"]
    assert dump.name in service.messages()
    assert not list(service.repositories.iterdir())


def test_a_dump_is_left_when_the_parent_was_quicker_than_the_recorder(nfr, build, jdk25, tmp_path):
    with Service(nfr, tmp_path, [start_flag()], [program(build, "churn")], by_variable=True) as service:
        service.kill(service.recorder, signal.SIGSTOP)
        service.kill(service.pid)
        service.process.wait()
        service.kill(service.recorder, signal.SIGCONT)
        assert service.finish() == -signal.SIGKILL
    (dump,) = tmp_path.glob("*.jfr")
    (shutdown,) = of_type(jdk25.events(dump, "jdk.Shutdown"), "jdk.Shutdown")
    # Before Linux 6.15 the status has gone with the process.
    assert shutdown["reason"].startswith(("Killed by SIGKILL", "Ended without calling exit"))


@pytest.fixture
def memory_group():
    """The file that moves a process into a cgroup of 64 MB, made below the one that the tests run in."""
    groups = dict(line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().splitlines())
    is_v1 = "memory" in groups
    parent = f"memory{groups['memory']}" if is_v1 else groups.get("", "")
    group = Path(f"/sys/fs/cgroup/{parent}/nfr-test-{os.getpid()}")
    try:
        if len(Path("/proc/swaps").read_text().splitlines()) > 1:
            pytest.skip("the machine would swap rather than kill")
        group.mkdir()
        (group / ("memory.limit_in_bytes" if is_v1 else "memory.max")).write_text(str(64 << 20))
    except OSError as error:
        if group.exists():
            group.rmdir()
        pytest.skip(f"cannot make a memory cgroup: {error}")
    yield group / "cgroup.procs"
    wait_until(lambda: not (group / "cgroup.procs").read_text(), "the cgroup to empty")
    group.rmdir()


def test_the_out_of_memory_killer_is_named(nfr, jdk25, tmp_path, memory_group):
    wrapper = ["sh", "-c", 'echo $$ > "$0" && exec "$@"', memory_group]
    glutton = [sys.executable, "-c", "import sys; print(flush=True); sys.stdin.read(); b'x' * (256 << 20)"]
    with Service(nfr, tmp_path, [start_flag()], glutton, wrapper=wrapper) as service:
        assert service.finish() == -signal.SIGKILL
    (dump,) = tmp_path.glob("*.jfr")
    (shutdown,) = of_type(jdk25.events(dump, "jdk.Shutdown"), "jdk.Shutdown")
    assert "memory" in shutdown["reason"]
