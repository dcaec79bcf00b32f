"""Trouble with the disk costs history, and never the program."""

import shutil
import time
from pathlib import Path

import pytest

from recorded import instant, of_type, program
from runners import wait_until
from survival import FAST, Service, chunk_sizes, failing, start_flag, thread_numbers

FLAG = start_flag(f"filename=end.jfr,flush-interval=50ms,{FAST}")


def assert_is_whole_at_the_end(service: Service, numbers: list[int], count: int) -> None:
    assert numbers[-count:] == list(range(len(service.lines())))[-count:]
    assert len(set(numbers)) == len(numbers)


@pytest.fixture
def small_disk(nfr, tmp_path) -> list[object]:
    """Words that run a command with its repository on a file system of 256 KB."""
    (tmp_path / "tmp").mkdir()
    words = [
        "unshare",
        "-Urm",
        "sh",
        "-c",
        'mount -t tmpfs -o size=256k none "$0" && exec "$@"',
        tmp_path / "tmp",
    ]
    if not shutil.which("unshare") or nfr.run(*words, "true").returncode != 0:
        pytest.skip("a private mount namespace is not permitted here")
    return words


def test_a_full_disk_costs_the_oldest_chunks(nfr, build, jdk25, tmp_path, small_disk):
    with Service(nfr, tmp_path, [FLAG], [program(build, "churn")], wrapper=small_disk) as service:
        repositories = Path(f"/proc/{service.recorder}/root{service.repositories}")
        seen = {}
        wait_until(
            lambda: seen.update(chunk_sizes(repositories)) or sum(seen.values()) > 300 << 10, "a full disk"
        )
        assert service.finish() == 0
    events = jdk25.events(tmp_path / "end.jfr", "jdk.ThreadEnd", "jdk.DataLoss")
    numbers = thread_numbers(events)
    assert numbers[0] > 0
    assert of_type(events, "jdk.DataLoss") or numbers == list(range(numbers[0], len(service.lines())))
    assert_is_whole_at_the_end(service, numbers, 1)


def test_the_end_is_recorded_although_the_repository_is_full(nfr, build, jdk25, tmp_path, small_disk):
    flag = start_flag(f"flush-interval=1h,{FAST}")
    with Service(nfr, tmp_path, [flag], [program(build, "churn")], wrapper=small_disk) as service:
        with pytest.raises(OSError, match="No space left"):
            Path(f"/proc/{service.recorder}/root{service.repositories}/ballast").write_bytes(bytes(1 << 20))
        service.wait_for_lines(20)
        service.kill(service.pid)
        service.finish()
    (dump,) = tmp_path.glob("*.jfr")
    events = jdk25.events(dump, "jdk.ThreadEnd", "jdk.Shutdown")
    assert [each["reason"] for each in of_type(events, "jdk.Shutdown")] == ["Killed by SIGKILL"]
    assert thread_numbers(events)[: len(service.lines())] == list(range(len(service.lines())))


def test_what_cannot_be_written_is_counted(nfr, build, jdk25, tmp_path):
    with Service(nfr, tmp_path, [FLAG], [program(build, "churn")], **failing(tmp_path, "write")) as service:
        (tmp_path / "marker").touch()
        wait_until(lambda: "No space left" in service.messages(), "the complaint")
        service.wait_for_lines(20)
        (tmp_path / "marker").unlink()
        service.wait_for_lines(5)
        assert service.finish() == 0
    events = jdk25.events(tmp_path / "end.jfr", "jdk.ThreadEnd", "jdk.DataLoss")
    (loss,) = of_type(events, "jdk.DataLoss")
    assert loss["amount"] == loss["total"] > 0
    assert loss["samples"] > 0
    assert service.messages().count("No space left") == 1
    assert_is_whole_at_the_end(service, thread_numbers(events), 3)


def test_a_deleted_repository_is_made_again(nfr, build, jdk25, tmp_path):
    with Service(nfr, tmp_path, [FLAG], [program(build, "churn")]) as service:
        service.dump("before.jfr")
        shutil.rmtree(service.repositories)
        # Or killing the recorder now would leave nothing.
        wait_until(lambda: chunk_sizes(service.repositories), "a new repository")
        service.wait_for_lines(5)
        assert service.finish() == 0
    assert "could not be read back" in service.messages()
    assert_is_whole_at_the_end(
        service, thread_numbers(jdk25.events(tmp_path / "end.jfr", "jdk.ThreadEnd")), 3
    )
    assert not list(service.repositories.iterdir())


def test_maxage_drops_what_is_older_and_no_more(nfr, build, jdk25, tmp_path):
    with Service(
        nfr, tmp_path, [start_flag("filename=end.jfr,maxage=1s")], [program(build, "churn")]
    ) as service:
        first = min(chunk_sizes(service.repositories))
        wait_until(lambda: first not in chunk_sizes(service.repositories), "the first chunk to go")
        assert service.finish() == 0
        end = time.time()
    events = jdk25.events(tmp_path / "end.jfr", "jdk.ThreadEnd")
    numbers = thread_numbers(events)
    assert numbers[0] > 0
    assert numbers == list(range(numbers[0], len(service.lines())))
    last_dropped = float(service.lines()[numbers[0] - 1].split()[1])
    assert last_dropped < end - 1
    assert min(instant(event["values"]["startTime"]) for event in events) > last_dropped
