"""Whatever befalls the shared memory, the recorder, the clock or /tmp, the program goes on."""

import shutil
import signal
import subprocess
import time

import pytest

from always_on import library
from attached import children_of
from recorded import instant, of_type, program, record
from recordings import collapsed
from runners import wait_until
from survival import FAST, Service, environment, shim, start_flag, thread_numbers

FLAG = start_flag(f"filename=end.jfr,flush-interval=50ms,{FAST}")


def reasons(events) -> str:
    return "\n".join(event["reason"] for event in of_type(events, "jdk.DataLoss"))


@pytest.mark.parametrize("memory", ["ring", "events"])
@pytest.mark.parametrize("seed", [1, 2])
def test_a_program_that_scribbles(memory, seed, nfr, build, jdk17, tmp_path):
    recorded = record(nfr, tmp_path, "-i1ms", "--", program(build, "scribble"), memory, seed)
    assert recorded.result.stdout == "unharmed\n"
    assert recorded.count("before_scribbling") > 150
    assert "overwrote" in reasons(jdk17.events(recorded.file, "jdk.DataLoss"))
    assert "Lost: " in nfr("view", "hot-methods", recorded.file).stdout
    assert "dropped" in recorded.result.stderr


def test_a_stopped_recorder_holds_up_neither_work_nor_exit(nfr, build, jdk17, tmp_path):
    with Service(nfr, tmp_path, [FLAG], [program(build, "churn")], by_variable=True) as service:
        service.kill(service.recorder, signal.SIGSTOP)
        service.wait_for_lines(20)
        service.process.stdin.close()
        assert service.process.wait(timeout=30) == 0
        service.kill(service.recorder, signal.SIGCONT)
        assert service.finish() == 0
    numbers = thread_numbers(jdk17.events(tmp_path / "end.jfr", "jdk.ThreadEnd"))
    assert numbers == list(range(len(service.lines())))


@pytest.mark.parametrize(("step", "told"), [(86400, "1 d ahead of"), (-3600, "1 h behind")])
def test_a_clock_step(step, told, nfr, build, jdk17, tmp_path):
    variables = {"LD_PRELOAD": shim(tmp_path, "stepped_clock"), "CLOCK_STEP": tmp_path / "step"}
    start = time.time()
    with Service(nfr, tmp_path, [FLAG + ",maxage=10m"], [program(build, "churn")], **variables) as service:
        service.dump("before.jfr")
        (tmp_path / "step").write_text(str(step))
        wait_until(lambda: told in service.messages(), "the step to be noticed")
        assert collapsed(nfr, service.dump("last.jfr", "begin=-1m"))
        service.wait_for_lines(3)
        assert service.finish() == 0
    events = jdk17.events(tmp_path / "end.jfr", "jdk.ThreadEnd", "jdk.DataLoss", "nfr.Notice")
    assert thread_numbers(events) == list(range(len(service.lines())))
    assert all(start < instant(event["values"]["startTime"]) < time.time() for event in events)
    assert told in of_type(events, "nfr.Notice")[0]["text"]
    assert not of_type(events, "jdk.DataLoss")
    assert told in nfr("view", "hot-methods", tmp_path / "end.jfr").stdout


def test_deleted_chunks_are_counted_in_the_dump(nfr, build, jdk17, tmp_path):
    with Service(nfr, tmp_path, [FLAG], [program(build, "churn")]) as service:
        size = service.dump("first.jfr").stat().st_size
        for repository in service.repositories.iterdir():
            shutil.rmtree(repository)
        service.wait_for_lines(3)
        assert service.finish() == 0
    losses = of_type(jdk17.events(tmp_path / "end.jfr", "jdk.DataLoss"), "jdk.DataLoss")
    assert sum(loss["amount"] for loss in losses if "deleted" in loss["reason"]) == size


@pytest.fixture
def with_own_tmp(nfr, build, tmp_path):
    """Makes words that run a command where /tmp and /dev/shm are mounted with the given options. The working
    directory stays, and the build is in /mnt, since either may be under /tmp."""

    def words(options: str) -> list[object]:
        # The build goes first and "." stays as it is, since either may be under what the other hides.
        keep = 'mount --bind "$0" /mnt; mount --no-canonicalize --bind . /srv; cd /srv'
        mounts = "for place in /tmp /dev/shm; do mount -t tmpfs -o $1 none $place; done"
        return ["unshare", "-Urm", "sh", "-ec", f'{keep}; {mounts}; shift; exec "$@"', build, options]

    if not shutil.which("unshare") or nfr.run(*words("rw"), "true", cwd=tmp_path).returncode != 0:
        pytest.skip("a private mount namespace is not permitted here")
    return words


@pytest.mark.parametrize("options", ["ro", "size=4k", "nr_inodes=1"])
@pytest.mark.parametrize("way", ["flag", "variable", "record"])
def test_an_unusable_tmp(options, way, nfr, with_own_tmp, tmp_path):
    flag = start_flag(f"filename=end.jfr,{FAST}")
    start = {
        "flag": ["/mnt/bin/nfr", flag],
        "variable": ["env", f"LD_PRELOAD=/mnt/lib/{library(nfr).name}", f"NFR_OPTIONS={flag}"],
        "record": ["/mnt/bin/nfr", "record", "-i1ms", "-o", "end.jfr", "--"],
    }[way]
    command = ["env", "-u", "TMPDIR", *start, "/mnt/test/programs/deep", 3, 16]
    result = nfr.run(*with_own_tmp(options), *command, input="0.1\n", cwd=tmp_path)
    assert (result.returncode, result.stdout) == (0, "done\n"), result.stderr
    assert ("the recording stays in memory" in result.stderr) == (way != "record")
    assert any("bottom" in stack for stack in collapsed(nfr, tmp_path / "end.jfr"))


def test_asking_for_the_disk_makes_it_a_condition(nfr, with_own_tmp, tmp_path):
    command = ["env", "-u", "TMPDIR", "/mnt/bin/nfr", start_flag("disk=true"), "echo", "ran"]
    result = nfr.run(*with_own_tmp("ro"), *command, cwd=tmp_path)
    assert (result.returncode, result.stdout) == (1, "")
    assert "Read-only file system" in result.stderr


@pytest.mark.parametrize("more", [[], ["--pid", "--fork", "--mount-proc"]], ids=["private-tmp", "container"])
def test_commands_reach_a_recorder_with_a_tmp_of_its_own(more, nfr, with_own_tmp, tmp_path):
    unshare, *rest = with_own_tmp("rw")
    if (tried := nfr.run(unshare, *more, *rest, "true", cwd=tmp_path)).returncode != 0:
        pytest.skip(f"this machine allows no such namespace: {tried.stderr}")
    command = [unshare, *more, *rest, "/mnt/bin/nfr", start_flag(FAST), "/mnt/test/programs/deep", 3, 4321]
    with nfr.started(*command, stdin=subprocess.PIPE, cwd=tmp_path, env={"PATH": "/usr/bin:/bin"}) as process:
        print(0.1, file=process.stdin, flush=True)
        assert process.stdout.readline() == "done\n"
        listed = {int(line.split()[0]) for line in nfr("list").stdout.splitlines()[1:]}
        recorder = children_of(process.pid)[0] if more else process.pid
        (pid,) = listed & set(children_of(recorder))
        result = nfr("cmd", pid, "JFR.dump", "filename=now.jfr")
        assert result.returncode == 0, result.stderr
        assert f"/proc/{pid}/root" in result.stderr
    assert any("bottom" in stack for stack in collapsed(nfr, tmp_path / "now.jfr"))


def test_a_hardened_service_is_recorded(nfr, build, tmp_path):
    """systemd kills for these under SystemCallFilter=@system-service and ~@privileged @resources."""
    forbidden = "mincore,ptrace,capset,sched_setattr"
    host = build / "test/hosts/drop_privileges"
    command = [program(build, "deny"), "kill", forbidden, nfr.path, FLAG, host]
    result = nfr.run(*command, cwd=tmp_path, env=environment(tmp_path))
    assert result.returncode == 0, result.stderr
    assert any("main" in stack for stack in collapsed(nfr, tmp_path / "end.jfr"))
