"""The JFR.* commands, from `nfr cmd` and from the JDK's tools."""

import re
import shutil
from datetime import UTC, datetime

import pytest

from always_on import OFTEN, OPTIONS, START, Launcher, sockets, work_in
from recorded import functions, of_type
from runners import wait_until


@pytest.fixture
def launcher(nfr, build, tmp_path):
    return Launcher(nfr, build, tmp_path)


@pytest.fixture
def service(launcher):
    """With a recorder, and no recording."""
    with launcher.start(f"{OPTIONS}:stackdepth=64") as started:
        yield started


def check_life_cycle(service, send, jdk, directory):
    def work_read_by_jdk(name):
        samples = of_type(jdk.events(directory / name, "jdk.ExecutionSample"), "jdk.ExecutionSample")
        return {
            function for sample in samples for function in functions(sample) if function.endswith("_work")
        }

    assert "Started recording 1." in send(f"JFR.start name=first {OFTEN}")
    service.work("early")
    assert "Recording 1: name=first maxsize=250.0MB (running)" in send("JFR.check")
    assert 'Dumped recording "first"' in send("JFR.dump name=first filename=dump.jfr")
    assert 'Stopped recording "first"' in send("JFR.stop name=first")
    assert "Started recording 2." in send(f"JFR.start {OFTEN}")
    service.work("late")
    assert 'Stopped recording "2"' in send("JFR.stop name=2 filename=second.jfr")
    assert work_read_by_jdk("dump.jfr") == {"early_work"}
    assert work_read_by_jdk("second.jfr") == {"late_work"}


def attach(service, *command):
    # Without a socket these tools send SIGQUIT.
    assert sockets(service.pid)[1].is_socket()
    result = service.nfr.run(*command)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_life_cycle_by_jcmd(service, jdk, tmp_path):
    jcmd = [jdk.home / "bin" / "jcmd", "-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", service.pid]
    check_life_cycle(service, lambda line: attach(service, *jcmd, *line.split()), jdk, tmp_path)


@pytest.mark.skipif(not shutil.which("jattach"), reason="jattach is not installed")
def test_life_cycle_by_jattach(service, jdk25, tmp_path):
    check_life_cycle(
        service, lambda line: attach(service, "jattach", service.pid, "jcmd", line), jdk25, tmp_path
    )


def test_life_cycle_by_nfr_cmd(service, jdk25, tmp_path):
    check_life_cycle(service, lambda line: service.cmd(*line.split()), jdk25, tmp_path)


def test_exit_status_tells_a_failure_from_wrong_usage(service, nfr):
    assert "No recordings" in service.cmd("JFR.dump", status=1)
    service.cmd("JFR.start", "name=main")
    for line, status, word in [
        ("JFR.stop name=mian", 1, "'main'"),
        ("JFR.dump filename=/dev/null/out.jfr", 1, "/dev/null/out.jfr"),
        ("JFR.stop name=main filename=/dev/null/out.jfr", 1, "left as it was"),
        ("JFR.dump end=-1h", 1, "No data"),
        ("JFR.stop", 2, "name="),
        ("JFR.dumb", 2, "'JFR.dump'"),
        ("JFR.dump maxage=1m begin=-1m", 2, "maxage"),
        ("JFR.dump begin=-1m end=-2m", 2, "before"),
        ("JFR.dump begin=yesterday", 2, "yesterday"),
        ("JFR.dump begin=2026-02-30T10:00:00Z", 2, "2026-02-30"),
        ("JFR.view hot-method", 2, "'hot-methods'"),
        ("JFR.configure stackdepth=0", 2, "stackdepth"),
    ]:
        assert word in service.cmd(*line.split(), status=status), line
    assert service.cmd("JFR.check") == "Recording 1: name=main maxsize=250.0MB (running)\n"
    assert nfr("cmd", "self", "JFR.check").returncode == 2


def test_recordings_keep_their_own_settings_and_time(service, nfr, tmp_path):
    service.cmd("JFR.start", "name=slow", "settings=profile", "maxage=1h")
    service.work("early")
    service.cmd("JFR.start", "name=fast one", OFTEN, "maxsize=1m")
    service.work("late")
    assert service.setting("slow") == "enabled=true,period=10 ms"
    assert service.setting("fast one") == "enabled=true,period=1 ms"
    service.cmd("JFR.stop", "name=fast one", "filename=fast one.jfr")
    assert service.cmd("JFR.check") == "Recording 1: name=slow maxage=1h (running)\n"
    service.cmd("JFR.dump", "name=slow", "filename=slow.jfr")
    assert work_in(nfr, tmp_path / "fast one.jfr") == {"late"}
    assert work_in(nfr, tmp_path / "slow.jfr") == {"early", "late"}


def test_dump_selects_by_time_and_size(service, nfr, tmp_path):
    def dumped(*options):
        service.cmd("JFR.dump", "filename=part.jfr", *options)
        return work_in(nfr, tmp_path / "part.jfr")

    service.cmd("JFR.start", OFTEN)
    service.work("early")
    before = datetime.now(UTC)
    assert dumped() == {"early"}
    after = datetime.now(UTC)
    service.work("late")
    assert dumped("maxsize=1") == {"late"}
    assert dumped(f"begin={after:%Y-%m-%dT%H:%M:%S.%fZ}") == {"late"}
    assert dumped(f"end={before.astimezone():%Y-%m-%dT%H:%M:%S.%f}") == {"early"}
    assert dumped("begin=-1h") == dumped("maxage=1h") == {"early", "late"}
    assert "early" not in dumped("maxage=1ms")


def test_configure_moves_dumps_and_view_shows_the_work(service, tmp_path):
    (tmp_path / "dumps").mkdir()
    shown = service.cmd("JFR.configure", "dumppath=dumps", "repositorypath=chunks", "maxchunksize=2m")
    assert f"Dump path: {tmp_path}/dumps\n" in shown and "Max chunk size: 2.0 MB" in shown
    assert "Note: path-to-gc-roots has no meaning" in service.cmd("JFR.start", OFTEN, "path-to-gc-roots=true")
    service.work("early")
    assert "early_work" in service.cmd("JFR.view", "hot-methods")
    reply = service.cmd("JFR.dump")
    (file,) = (tmp_path / "dumps").iterdir()
    assert str(file) in reply and f"pid-{service.pid}" in file.name
    assert list((tmp_path / "chunks").glob("*/*.jfr"))


def test_delay_and_duration(service, nfr, tmp_path):
    assert service.cmd("JFR.start", "name=far", "delay=1h").startswith("Recording 1 scheduled")
    service.cmd("JFR.start", "name=near", "delay=1s", "duration=1s", "filename=near.jfr")
    wait_until((tmp_path / "near.jfr").exists, "the recording has written its file")
    assert work_in(nfr, tmp_path / "near.jfr") == set()
    listing = service.cmd("JFR.check")
    assert "name=far maxsize=250.0MB (delayed)" in listing and "(running)" not in listing
    assert "Stopped" in service.cmd("JFR.stop", "name=far")


def test_recording_in_memory_leaves_the_disk_alone(launcher, nfr, tmp_path):
    with launcher.start(f"{START}:disk=false,{OFTEN}") as service:
        service.work("early")
        service.cmd("JFR.dump", "filename=out.jfr")
        assert list(tmp_path.rglob("*.jfr")) == [tmp_path / "out.jfr"]
    assert work_in(nfr, tmp_path / "out.jfr") == {"early"}


def test_list_shows_a_process_while_it_lives(launcher, nfr):
    with launcher.start(START, START) as service:
        row = re.compile(rf"^ *{service.pid} +2  .*unlinked$", re.MULTILINE)
        assert row.search(nfr("list").stdout)
    assert not row.search(nfr("list").stdout)
    assert "no such process" in service.cmd("JFR.check", status=1)
