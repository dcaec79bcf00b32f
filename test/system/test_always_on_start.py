"""The ways to start the always-on recorder, and what the program notices of it."""

import os
import shutil
import signal
import stat

import pytest

from always_on import OFTEN, OPTIONS, START, WAYS, Launcher, sockets, work_in
from recorded import of_type
from runners import NOBODY, TIMEOUT_SECONDS, wait_until

TO_FILE = f"{START}:filename=out.jfr,{OFTEN}"
each_way = pytest.mark.parametrize("way", WAYS)


@pytest.fixture
def launcher(nfr, build, tmp_path):
    return Launcher(nfr, build, tmp_path)


@each_way
def test_file_is_complete_when_an_unprivileged_program_has_exited(way, unprivileged, build):
    directory = unprivileged.directory
    with Launcher(unprivileged, build, directory).start(TO_FILE, way=way) as service:
        service.work("early")
        assert "(running)" in service.cmd("JFR.check")
        # Not by closing its input and reading to the end, which would wait for the recorder too.
        os.write(service.process.stdin.fileno(), b"leave\n")
        assert service.process.wait(TIMEOUT_SECONDS) == 2
        assert (directory / "out.jfr").exists()
        assert work_in(unprivileged, directory / "out.jfr") == {"early"}
    wait_until(lambda: os.listdir(directory) == ["out.jfr"], "the repository is gone")


@each_way
def test_program_meets_no_child_thread_descriptor_or_signal(way, launcher):
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
    try:
        with launcher.start(START, way=way) as service:
            assert "(running)" in service.cmd("JFR.check")
            assert service.ask("census") == "children=0 threads=1 descriptors=3 sigchld=0"
            assert service.end()[0] == ""
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


@each_way
@pytest.mark.parametrize("how", ["system", "copied"])
def test_children_join_the_one_recording(way, how, launcher, nfr, tmp_path):
    with launcher.start(f"{START}:filename=%p.jfr,{OFTEN}", way=way) as service:
        assert service.ask(f"{how} echo late | {launcher.unlinked} >/dev/null") == "0"
        assert service.end()[1].count("Started recording") == 1
    assert list(tmp_path.glob("*.jfr")) == [tmp_path / f"{service.pid}.jfr"]
    assert work_in(nfr, tmp_path / f"{service.pid}.jfr") == {"late"}


@each_way
def test_daemon_that_outlives_its_parent_stays_recorded(way, launcher, nfr, tmp_path):
    with launcher.start(TO_FILE, way=way) as service:
        service.work("early")
        service.pid = int(service.ask("daemon"))
        assert service.process.wait(TIMEOUT_SECONDS) == 0
        service.work("late")
        wait_until(sockets(service.pid)[0].exists, "the daemon takes commands")
        assert "(running)" in service.cmd("JFR.check")
    wait_until(lambda: os.listdir(tmp_path) == ["out.jfr"], "the recorder has left")
    assert work_in(nfr, tmp_path / "out.jfr") == {"early", "late"}


def test_nfr_init_takes_its_own_flags_and_no_others(launcher):
    words = ["a", f"{START}:name=one", "-XX:+Other", f"{OPTIONS}:stackdepth=7", f"{START}Not", "--", START]
    with launcher.start(*words, way="nfr_init") as service:
        assert service.arguments == ["a", "-XX:+Other", f"{START}Not", "--", START]
        assert service.cmd("JFR.check").count("name=") == 1
        assert "Stack depth: 7\n" in service.cmd("JFR.configure")


@pytest.mark.parametrize("outer", ["flag", "variable"])
def test_nfr_init_adds_to_a_recorder_that_is_there(outer, launcher, nfr, tmp_path):
    inner, first = [launcher.linked, f"{TO_FILE},name=inner"], f"{START}:name=outer"
    command = ([nfr.path, first, *inner], {}) if outer == "flag" else (inner, {"NFR_OPTIONS": first})
    with launcher.start_command(*command) as service:
        assert service.arguments == []
        listing = service.cmd("JFR.check")
        assert "1: name=outer" in listing and "2: name=inner" in listing
        service.work("early")
    assert work_in(nfr, tmp_path / "out.jfr") == {"early"}


@pytest.mark.parametrize("way", ["preloaded", "linked", "nfr_init"])
def test_library_does_nothing_without_options(way, launcher, tmp_path):
    with launcher.start(way=way) as service:
        assert service.ask("census") == "children=0 threads=1 descriptors=3 sigchld=0"
        assert not any(path.exists() for path in sockets(service.pid))
        assert os.listdir(tmp_path) == []
        assert "no recorder" in service.cmd("JFR.check", status=1)
        assert service.end() == ("", "")


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a program to another user")
@pytest.mark.parametrize("way", ["linked", "nfr_init"])
@pytest.mark.parametrize("bit", [stat.S_ISUID, stat.S_ISGID], ids=["setuid", "setgid"])
def test_options_are_ignored_in_a_privileged_program(way, bit, launcher, build, tmp_path):
    if os.statvfs(tmp_path).f_flag & os.ST_NOSUID:
        pytest.skip("the temporary directory is mounted nosuid")
    if bit == stat.S_ISUID and not all(
        path.stat().st_mode & stat.S_IXOTH for path in (build, *build.parents)
    ):
        pytest.skip("another user cannot load the library from this build directory")
    launcher.linked = shutil.copy(launcher.linked, tmp_path / "privileged")
    os.chown(launcher.linked, NOBODY, NOBODY)
    os.chmod(launcher.linked, 0o755 | bit)
    with launcher.start(TO_FILE, way=way) as service:
        assert not any(path.exists() for path in sockets(service.pid))
        assert service.end() == ("", "")
    assert os.listdir(tmp_path) == ["privileged"]


@each_way
@pytest.mark.parametrize(
    ("flag", "words"),
    [
        (f"{START}:maxagee=1m", ["maxagee", "'maxage'"]),
        (f"{START}:settings=absent.jfc", ["absent.jfc"]),
        (f"{START}:filename=/dev/null/out.jfr", ["/dev/null/out.jfr"]),
        (f"{OPTIONS}:stackdept=9", ["stackdept", "'stackdepth'"]),
        (f"{OPTIONS}:repository=/dev/null/chunks", ["/dev/null/chunks"]),
    ],
    ids=["option", "settings", "filename", "recorder-option", "repository"],
)
def test_bad_flag_stops_the_start(way, flag, words, launcher, tmp_path):
    result = launcher.run(way, START, flag)
    assert result.returncode > 0 and result.stdout == ""
    assert all(word in result.stderr for word in ["nfr: ", *words]), result.stderr
    assert os.listdir(tmp_path) == []


@each_way
def test_report_on_exit_follows_the_programs_output(way, launcher):
    with launcher.start(f"{START}:report-on-exit=hot-methods,{OFTEN}", way=way) as service:
        service.work("early")
        assert "early_work" in service.end()[0]


def test_name_of_the_file_and_options_of_the_jvm(launcher, tmp_path, jdk25):
    flags = [f"{START}=filename=%p-%t-%%.jfr,path-to-gc-roots=true,gc=high", f"{OPTIONS}:retransform=false"]
    with launcher.start(*flags, "-XX:+FlightRecorder") as service:
        messages = service.end()[1]
    for option in ("path-to-gc-roots", "gc", "retransform", "-XX:+FlightRecorder"):
        assert f"nfr: {option} has no meaning for native code" in messages
    (file,) = tmp_path.glob(f"{service.pid}-????_??_??_??_??_??-%.jfr")
    (information,) = of_type(jdk25.events(file, "jdk.JVMInformation"), "jdk.JVMInformation")
    assert information["pid"] == service.pid
