"""`--locks`, `--io` and `--sockets` on programs that know what they waited for."""

import subprocess
from collections import Counter
from pathlib import Path

import pytest

from hooked import MB, events, functions, last_heaps, recorded_with, seconds
from recorded import program

SOURCES = Path(__file__).parents[1] / "programs"


def check_contention(nfr, file, nanoseconds, lock):
    waits = [
        wait
        for wait in events(nfr, file, "jdk.JavaMonitorEnter", 9)
        if wait["eventThread"]["javaName"] == "waiter"
    ]
    total = sum(seconds(wait["duration"]) for wait in waits)
    # The program's own figure also has the time for which it was preempted around the call.
    assert 0.8 * nanoseconds < total * 1e9 < 1.02 * nanoseconds
    assert {wait["monitorClass"]["name"] for wait in waits} == {lock}
    assert all(any("wait_often" in name for name in functions(wait)) for wait in waits)
    by_holder = sum(
        seconds(wait["duration"])
        for wait in waits
        if (wait["previousOwner"] or {}).get("javaName") == "holder"
    )
    assert by_holder > 0.9 * total

    held = Counter()
    for event in events(nfr, file, "nfr.LockHeld", 9):
        is_long = any("hold_long" in name for name in functions(event))
        held[event["eventThread"]["javaName"], is_long] += seconds(event["waited"])
    assert held.most_common(1)[0][0] == ("holder", True)
    assert held["holder", True] < 1.02 * total


@pytest.mark.parametrize(
    ("scene", "lock"), [("long", "g_ledger"), ("short", "pthread_mutex_t"), ("shared", "pthread_rwlock_t")]
)
def test_waits_add_up_and_name_their_holder(unprivileged, build, scene, lock):
    contended = unprivileged.copy(program(build, "contended"))
    file, output, _ = recorded_with(unprivileged, unprivileged.directory, "--locks", "--", contended, scene)
    check_contention(unprivileged, file, int(output), lock)
    assert not any(
        "stay_idle" in str(functions(wait)) for wait in events(unprivileged, file, "jdk.JavaMonitorEnter", 9)
    )


def test_rust(nfr, jdk25, tmp_path):
    built = tmp_path / "contended"
    subprocess.run(["rustc", "-O", SOURCES / "contended.rs", "-o", built], check=True)
    file, output, _ = recorded_with(nfr, tmp_path, "--locks", "--alloc=8k", "--", built)
    check_contention(nfr, file, int(output.split()[0]), "contended::LEDGER")
    assert last_heaps(nfr, file)[0][1] == pytest.approx({"contended::leak": 32 * MB}, rel=0.1)
    assert "holder" in jdk25.jfr("print", "--events", "jdk.JavaMonitorEnter", file)
    assert "LEDGER" in jdk25.jfr("view", "--width", 200, "contention-by-address", file)

    subprocess.run(["strip", built], check=True)
    file = recorded_with(nfr, tmp_path, "--locks", "--", built)[0]
    assert events(nfr, file, "jdk.JavaMonitorEnter") == []
    assert events(nfr, file, "jdk.ThreadPark")


def test_files(nfr, jdk25, build, tmp_path):
    journal = tmp_path / 'jour"nal <é>'
    file = recorded_with(nfr, tmp_path, "--io=0", "--", program(build, "slow_io"), journal)[0]

    def calls(name, *fields):
        return [
            (functions(call)[0], *(call[field] for field in fields))
            for call in events(nfr, file, name)
            if call["path"] == str(journal)
        ]

    assert calls("jdk.FileWrite", "bytesWritten") == [("save_journal", size) for size in (1000, 2000, 300)]
    assert calls("jdk.FileForce", "metaData") == [("save_journal", True), ("save_journal", False)]
    assert calls("jdk.FileRead", "bytesRead", "endOfFile") == [
        ("load_journal", 3000, False),
        ("load_journal", 0, True),
    ]
    assert len(events(nfr, file, "jdk.FileRead,jdk.SocketRead")) == 2
    assert "nal <é>" in jdk25.jfr("view", "--width", 300, "file-writes-by-path", file)


def test_sockets_only_on_request(nfr, build, tmp_path):
    command = ["--", program(build, "slow_io"), tmp_path / "journal"]
    file, port, _ = recorded_with(nfr, tmp_path, "--sockets=0", "--io=1h", *command)
    (read,) = events(nfr, file, "jdk.SocketRead,jdk.File*")
    assert (functions(read), read["address"], read["port"], read["bytesRead"]) == (
        ["await_answer"],
        "127.0.0.1",
        int(port),
        7,
    )


@pytest.mark.parametrize("option", ["--alloc=0", "--alloc=much", "--locks=5", "--io=soon"])
def test_a_bad_value_is_refused(nfr, option):
    result = nfr("record", option, "--", "true")
    assert (result.returncode, result.stderr.startswith(f"nfr: {option.split('=')[0]}: ")) == (2, True)
