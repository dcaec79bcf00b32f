"""source= and wall= wherever a recording can be started, and the notes on options that have no effect."""

import re

import pytest

from always_on import OFTEN, OPTIONS, START, WAYS, Launcher, environment, sockets, work_in
from attached import each_source, require, running
from recorded import program
from runners import wait_until


@pytest.fixture
def launcher(nfr, build, tmp_path):
    return Launcher(nfr, build, tmp_path)


def sources_in(nfr, file):
    return set(re.findall(r'source = "(\w+)"', nfr("print", "--events", "nfr.SampleSource", file).stdout))


def has_waits(nfr, file):
    return "nfr.WallClockSample {" in nfr("print", "--events", "nfr.WallClockSample", file).stdout


@pytest.mark.parametrize("source", ["agent", "kernel", "suspend"])
def test_flag_chooses_the_source(source, launcher, nfr, tmp_path):
    require(nfr, source)
    with launcher.start(f"{START}:source={source},filename=out.jfr,{OFTEN}") as service:
        service.work("early")
        assert "no effect" not in service.cmd("JFR.start", f"source={source}") + service.end()[1]
    assert sources_in(nfr, tmp_path / "out.jfr") == {source}
    assert work_in(nfr, tmp_path / "out.jfr") == {"early"}


@each_source
def test_start_that_attaches_chooses_the_source_and_records_waits(source, nfr, build, tmp_path):
    with running(nfr, program(build, "resident")) as target:
        require(nfr, source, target.pid)

        def cmd(*words):
            result = nfr("cmd", target.pid, *words, cwd=tmp_path, env=environment(tmp_path))
            assert (result.returncode, result.stderr) == (0, "")
            return result.stdout

        assert "no effect" not in cmd("JFR.start", f"source={source}", "wall=true")
        wait_until(
            lambda: cmd("JFR.dump", "filename=out.jfr") and has_waits(nfr, tmp_path / "out.jfr"), "a wait"
        )
        cmd("JFR.stop", "name=1")
        wait_until(lambda: not sockets(target.pid)[0].exists(), "the recorder has left")
    assert sources_in(nfr, tmp_path / "out.jfr") == {source}


@pytest.mark.parametrize("way", WAYS)
def test_wall_turns_on_the_samples_of_waits(way, launcher):
    with launcher.start(f"{START}:wall=true", f"{START}:wall=false", way=way) as service:
        service.cmd("JFR.start", "wall")
        settings = [service.setting(name, "nfr.WallClockSample").split(",")[0] for name in "123"]
    assert settings == ["enabled=true", "enabled=false", "enabled=true"]


@pytest.mark.parametrize("way", WAYS[1:])
def test_program_that_starts_its_own_recorder_keeps_the_agent(way, launcher, nfr, tmp_path):
    result = launcher.run(way, f"{START}:source=kernel,filename=out.jfr")
    assert (result.returncode, result.stderr.count("source=kernel has no effect")) == (0, 1)
    assert sources_in(nfr, tmp_path / "out.jfr") == {"agent"}


def test_program_that_adds_a_recording_hears_the_notes(launcher, nfr):
    own_flag = f"{START}:source=proc,path-to-gc-roots=true"
    with launcher.start_command([nfr.path, START, launcher.linked, own_flag], {}) as service:
        messages = service.end()[1]
    assert messages.count("source=proc has no effect") == 1
    assert messages.count("path-to-gc-roots has no meaning") == 1


def test_wrong_source_stops_the_start(launcher, nfr, build):
    for flags, cause in (
        ([f"{START}:source=kernl"], "there is no source 'kernl'"),
        ([f"{START}:source=agent", f"{START}:source=proc"], "a recorder has one source"),
    ):
        result = launcher.run("flag", *flags)
        assert (result.returncode, result.stdout, cause in result.stderr) == (2, "", True)
    with running(nfr, program(build, "resident")) as target:
        for words, status, cause in (
            ([target.pid, "JFR.start", "source=kernl"], 2, "there is no source 'kernl'"),
            (["--source", "proc", target.pid, "JFR.start", "source=kernel"], 2, "a recorder has one source"),
            ([target.pid, "JFR.start", "source=agent"], 1, "injects no code"),
        ):
            result = nfr("cmd", *words)
            assert (result.returncode, cause in result.stderr) == (status, True)
        assert not sockets(target.pid)[0].exists()


IDLE_OPTIONS = {
    "source=kernel": "source=kernel has no effect",
    "report-on-exit=hot-methods": "report-on-exit has no effect",
    "disk=false maxsize=1g": "maxsize has no effect",
    "trigger-event=a.b trigger-duration=1s": "trigger-duration has no effect",
    "nfr.WallClockSample#period=5ms": "nfr.WallClockSample#period has no effect",
    "wall=true nfr.WallClockSample#enabled=false": "wall has no effect",
    "jdk.ExecutionSample#stackTrace=false": "jdk.ExecutionSample#stackTrace has no meaning",
}


def test_running_recorder_says_what_has_no_effect(launcher, nfr):
    with launcher.start(START) as service:
        for options, note in IDLE_OPTIONS.items():
            reply = service.cmd("JFR.start", *options.split())
            assert (reply.count("Note: "), f"Note: {note}" in reply) == (1, True), reply
        assert "Note" not in service.cmd("JFR.start", "wall=true", "nfr.WallClockSample#period=5ms")
        service.cmd("JFR.start", "name=later", "delay=1h")
        assert "filename has no effect" in service.cmd("JFR.stop", "name=later", "filename=a.jfr")
        assert "--source has no effect" in nfr("cmd", "--source", "kernel", service.pid, "JFR.start").stderr


def test_start_without_samples_says_so(launcher):
    assert "its source is proc" in launcher.run("flag", f"{START}:source=proc").stderr
    assert "samplethreads is false" in launcher.run("flag", START, f"{OPTIONS}:samplethreads=false").stderr


def test_record_says_what_has_no_effect(nfr, tmp_path):
    options = ["--source", "proc", "-i", "1ms", "--set", "WallClockSample#period=5ms"]
    messages = nfr("record", *options, "--", "true", cwd=tmp_path).stderr
    assert "--interval has no effect" in messages
    assert "WallClockSample#period has no effect" in messages
