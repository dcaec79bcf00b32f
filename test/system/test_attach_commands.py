"""JFR.start attaches a recorder, and `nfr record -p` goes through one that is there."""

import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from always_on import START, Launcher, environment, sockets, work_in
from attached import Attachment, children_of, each_source, require, runnable, running, status_of
from recorded import of_type, program
from recordings import collapsed
from runners import wait_until


@pytest.fixture
def target(nfr, build):
    with running(nfr, program(build, "resident")) as started:
        require(nfr, "suspend", started.pid)
        yield started
    wait_until(lambda: not sockets(started.pid)[0].exists(), "the recorder has left")
    sockets(started.pid)[1].unlink(missing_ok=True)


def cmd(nfr, directory, *words, status=0):
    result = nfr("cmd", *words, cwd=directory, env=environment(directory))
    assert result.returncode == status, result.stderr
    return result.stdout + result.stderr


def samples_in(nfr, file, function):
    return sum(count for stack, count in collapsed(nfr, file).items() if function in stack)


def has_left(target, directory):
    return not sockets(target.pid)[0].exists() and not any(directory.glob("????_??_??_*"))


@each_source
def test_start_then_stock_jcmd(source, target, jdk, nfr, tmp_path, about):
    require(nfr, source, target.pid)

    def jcmd(*words):
        assert sockets(target.pid)[1].exists()
        command = [jdk.home / "bin" / "jcmd", str(target.pid), *words]
        return subprocess.run(command, capture_output=True, text=True, check=True, timeout=60).stdout

    assert "Started recording 1" in cmd(
        nfr, tmp_path, "--source", source, target.pid, "JFR.start", "name=slow"
    )
    assert re.search(rf"^ *{target.pid} ", nfr("list").stdout, re.MULTILINE)
    target.ask("work", 0.2)
    assert "Started recording 2" in jcmd("JFR.start", "name=fast", "jdk.ExecutionSample#period=2ms")
    target.ask("thread", 0.2)
    jcmd("JFR.stop", "name=fast", "filename=fast.jfr")
    target.ask("child", 0.2)
    jcmd("JFR.stop", "name=slow", "filename=slow.jfr")
    wait_until(lambda: has_left(target, tmp_path), "the recorder has left")

    assert samples_in(nfr, tmp_path / "fast.jfr", "work_in_thread") == about(100, 20, 0.002)
    assert samples_in(nfr, tmp_path / "fast.jfr", "work") == 0
    assert all(samples_in(nfr, tmp_path / "slow.jfr", name) >= 6 for name in ("work", "work_in_child"))
    assert "jdk.ExecutionSample" in jdk.jfr("summary", tmp_path / "slow.jfr")
    # Without the name, jcmd would send SIGQUIT.
    assert sockets(target.pid)[1].exists()
    assert "Started recording 1" in cmd(nfr, tmp_path, target.pid, "JFR.start")


def test_it_leaves_when_the_duration_is_over(unprivileged, build):
    directory = unprivileged.directory
    with running(unprivileged, runnable(unprivileged, build, "resident")) as target:
        require(unprivileged, "suspend", target.pid)
        cmd(unprivileged, directory, target.pid, "JFR.start", "duration=1s", "filename=out.jfr")
        target.ask("work", 0.2)
        wait_until(lambda: has_left(target, directory), "the recorder has left")
    sockets(target.pid)[1].unlink()
    assert os.listdir(directory) == ["out.jfr"]
    assert samples_in(unprivileged, directory / "out.jfr", "work") >= 6


def test_the_targets_death_is_dumped(target, nfr, jdk17, tmp_path):
    cmd(nfr, tmp_path, target.pid, "JFR.start")
    target.ask("work", 0.2)
    target.process.kill()
    wait_until(lambda: has_left(target, tmp_path), "the recorder has left")
    (dump,) = tmp_path.iterdir()
    assert samples_in(nfr, dump, "work") >= 6
    assert "SIGKILL" in of_type(jdk17.events(dump, "jdk.Shutdown"), "jdk.Shutdown")[0]["reason"]


def test_a_wrong_start_leaves_nothing(target, nfr, tmp_path):
    assert "did you mean 'maxage'" in cmd(nfr, tmp_path, target.pid, "JFR.start", "maxag=1m", status=2)
    assert "/no/such" in cmd(nfr, tmp_path, target.pid, "JFR.start", "filename=/no/such/x.jfr", status=1)
    assert has_left(target, tmp_path)
    assert "JFR.start` attaches one" in cmd(nfr, tmp_path, target.pid, "JFR.check", status=1)


def test_starts_at_one_time_share_a_recorder(target, nfr, tmp_path):
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda name: cmd(nfr, tmp_path, target.pid, "JFR.start", f"name={name}"), "abcd"))
    assert sorted(re.findall(r"name=(\w)", cmd(nfr, tmp_path, target.pid, "JFR.check"))) == list("abcd")


@pytest.mark.parametrize("end", ["interrupt", "exit"])
def test_a_resident_agent_is_used(end, nfr, build, jdk17, tmp_path):
    with Launcher(nfr, build, tmp_path).start(f"{START}:name=own") as service:
        service.work("early")
        attachment = Attachment(nfr, service.pid, tmp_path, "-i", "1ms", "--wall")
        service.work("late")
        if end == "exit":
            service.end()
        recorded = attachment.wait() if end == "exit" else attachment.interrupt()
        if end == "interrupt":
            assert re.findall(r"name=(\S+)", service.cmd("JFR.check")) == ["own"]
    assert "source agent" in recorded.result.stderr
    assert work_in(nfr, recorded.file) == {"late"}
    assert of_type(jdk17.events(recorded.file, "nfr.WallClockSample"), "nfr.WallClockSample")


def test_the_flag_records_a_static_program_and_its_daemon(nfr, build, tmp_path):
    require(nfr, "suspend")
    daemon = f"(sleep 0.3; {program(build, 'split')} 0.3) >/dev/null 2>&1 &"
    command = [
        f"{START}:filename=out.jfr",
        program(build, "static_parent"),
        "/bin/sh",
        "-c",
        daemon + "sleep 0.1",
    ]
    result = nfr(*command, cwd=tmp_path, env=environment(tmp_path))
    assert result.returncode == 7 and "no samples" not in result.stderr
    wait_until(lambda: os.listdir(tmp_path) == ["out.jfr"], "the recorder has left")
    assert samples_in(nfr, tmp_path / "out.jfr", "sixty") >= 4


def test_a_recorder_of_other_processes_too_is_passed_by(nfr, build, tmp_path):
    require(nfr, "suspend")
    script = f"{program(build, 'split')} 30 >/dev/null & exec 3<&0; {program(build, 'resident')} <&3; kill $!"
    with running(nfr, nfr.path, START, "sh", "-c", script, env=environment(tmp_path)) as target:
        (shell,) = (pid for pid in children_of(target.pid) if children_of(pid))
        (resident,) = (pid for pid in children_of(shell) if status_of(pid)["Name"] == "resident")
        wait_until(sockets(resident)[0].exists, "it takes commands")
        attachment = Attachment(nfr, resident, tmp_path)
        target.ask("work", 0.2)
        recorded = attachment.interrupt()
        target.process.communicate()
    assert recorded.count("work") >= 10
    assert "sixty" not in str(recorded.stacks)
    # The last two processes end at nearly the same time.
    wait_until(lambda: not any(path.is_dir() for path in tmp_path.iterdir()), "the recorder has left")
