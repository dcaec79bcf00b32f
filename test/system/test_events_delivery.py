"""Each event is in the file once, or counted as lost, whatever becomes of its writer and the recorder."""

import os
import re
import signal
import subprocess
import sys
from collections import Counter

import pytest

from always_on import library
from emitting import Obedient, counts, own_events
from recorded import SOURCES, program, record
from runners import wait_until

MILLIONS = int(os.environ.get("NFR_EVENT_MILLIONS", "3"))


def found_and_lost(nfr, jdk, file):
    result = nfr.run(jdk.home / "bin/java", SOURCES / "Numbers.java", file, timeout=300)
    assert result.returncode == 0, result.stderr
    return tuple(map(int, result.stdout.split()))


def lost(nfr, file):
    return sum(loss["events"] for loss in own_events(nfr, file, "jdk.DataLoss"))


def test_eight_threads_at_full_speed(nfr, jdk17, build, tmp_path):
    recorded = record(nfr, tmp_path, "--", program(build, "emit"), "threads", 8, MILLIONS * 125_000, 0)
    found, missing = found_and_lost(nfr, jdk17, recorded.file)
    assert (found + missing, found > 10**6) == (MILLIONS * 10**6, True)
    assert f"{found:,} events, {missing:,} lost" in recorded.result.stderr


def test_what_was_committed_before_sigkill_is_there(nfr, build, tmp_path):
    file = record(nfr, tmp_path, "--", program(build, "emit"), "killed", status=-signal.SIGKILL).file
    assert sorted(event["number"] for event in own_events(nfr, file, "test.Numbered")) == list(range(1000))


def test_forks_and_ended_threads(unprivileged, build):
    nfr = unprivileged
    file = record(nfr, nfr.directory, "--", nfr.copy(program(build, "emit")), "relatives").file
    events = own_events(nfr, file, "test.Numbered")
    assert len(events) + lost(nfr, file) == 10_022
    assert len({(event["writer"], event["number"]) for event in events}) == len(events) > 8192
    assert len({event["eventThread"]["osProcessId"] for event in events}) == 21


def test_a_signal_handler_may_commit(nfr, build, tmp_path):
    recorded = record(nfr, tmp_path, "--", program(build, "emit"), "signals")
    assert counts(nfr, recorded.file)["test.Numbered"] + lost(nfr, recorded.file) == int(
        recorded.result.stdout
    )


def test_a_type_outlives_its_library_and_a_callback_keeps_its_own(nfr, build, tmp_path):
    recorded = record(
        nfr, tmp_path, "--", program(build, "emit"), "unload", program(build, "libevent_plugin.so")
    )
    assert recorded.result.stdout.split() == ["unloaded", "kept"]
    texts = Counter(event["text"] for event in own_events(nfr, recorded.file, "plugin.Loaded"))
    assert texts == {"from the plugin": 2, "after it": 2, "from its callback": 1}


def test_thread_sanitizer_finds_no_race(nfr, tmp_path):
    binary, lib = tmp_path / "emit", library(nfr).parent
    flags = ["-fsanitize=thread", "-O1", "-D_GNU_SOURCE", f"-I{SOURCES.parents[1]}/src/share/include"]
    built = nfr.run("gcc", *flags, "-o", binary, SOURCES / "emit.c", f"-L{lib}", f"-Wl,-rpath,{lib}", "-lnfr")
    assert built.returncode == 0, built.stderr
    # GCC 12's sanitizer cannot cope with every layout that a newer kernel picks.
    command = ["setarch", "--addr-no-randomize", binary]
    if nfr.run(*command).returncode != 2:
        pytest.skip("ThreadSanitizer does not run here")
    recorded = record(nfr, tmp_path, "--", *command, "threads", 8, 50_000, 100_000)
    assert "ThreadSanitizer" not in recorded.result.stderr
    assert counts(nfr, recorded.file)["test.Numbered"] + lost(nfr, recorded.file) == 400_000


def test_a_stopped_recorder_costs_counted_events_and_never_a_wait(nfr, build, tmp_path):
    file = tmp_path / "stopped.jfr"
    recorder = nfr.popen("record", "-o", file, "--", program(build, "emit"), "obey", stdin=subprocess.PIPE)
    host = Obedient(nfr, recorder)
    host.ask("0 1")
    recorder.send_signal(signal.SIGSTOP)
    host.ask("0 2500000")
    recorder.send_signal(signal.SIGCONT)
    recorder.communicate(timeout=60)
    assert counts(nfr, file)["app.Step"] + lost(nfr, file) == 2_500_001
    assert re.search(r"Lost: [\d,]+ application events", nfr("latency", file).stdout)


_SCRIBBLER = """
import ctypes, random, re, sys, time
nfr = ctypes.CDLL(sys.argv[1])
nfr.nfr_define.restype = ctypes.c_void_p
event = ctypes.c_void_p(nfr.nfr_define(b"test.Plain", None, 0))
start, end = (int(x, 16) for x in re.search(r"(\\w+)-(\\w+) .*SYSV", open("/proc/self/maps").read()).groups())
generator = random.Random(1)
for _ in range(30):
    for _ in range(3000): nfr.nfr_commit(event, 0, None)
    for area in (0, 60 << 10, 320 << 10, end - start - (64 << 20) - (512 << 10), end - start - (64 << 20)):
        ctypes.memmove(start + area + generator.randrange(4096), generator.randbytes(300), 300)
    time.sleep(0.02)
print("unharmed")
"""


def test_a_program_that_scribbles_over_its_events_harms_nobody(nfr, jdk25, tmp_path):
    recorded = record(nfr, tmp_path, "--", sys.executable, "-c", _SCRIBBLER, library(nfr))
    assert recorded.result.stdout == "unharmed\n"
    assert "overw" in jdk25.jfr("print", "--events", "DataLoss", recorded.file)


def test_no_descriptor_thread_or_segment_is_left(nfr, build):
    with nfr.started(program(build, "emit"), "obey", stdin=subprocess.PIPE) as process:
        assert Obedient(nfr, process).ask("0 1") == (False, False)
        assert sorted(os.listdir(f"/proc/{process.pid}/fd")) == ["0", "1", "2"]
        assert len(os.listdir(f"/proc/{process.pid}/task")) == 1

    def is_gone():
        with open("/proc/sysvipc/shm") as segments:
            return all(line.split()[4] != str(process.pid) for line in segments)

    wait_until(is_gone, "its memory is freed")
