"""What cannot be attached to gives a fall-back, or the cause and the remedy."""

import ctypes
import os
import subprocess

import pytest

from attached import Attachment, each_source, needs_root, require, running, status_of, verdicts
from recorded import of_type, program
from recordings import collapsed
from runners import wait_until

PTRACE_SEIZE = 0x4206


@pytest.fixture
def target(nfr, build):
    with running(nfr, program(build, "resident"), 1) as started:
        yield started


def refusal(nfr, directory, pid, *arguments, status=1, prefix=()):
    """Also of JFR.start. An earlier recording of the same name must be left alone."""
    earlier = directory / "recording.jfr"
    earlier.write_text("earlier")
    os.chown(earlier, directory.stat().st_uid, -1)
    before = os.listdir(directory)
    result = nfr.run(*prefix, nfr.path, "record", "-p", pid, *arguments, cwd=directory)
    assert (result.returncode, result.stdout) == (status, ""), result.stderr
    if status == 1:
        started = nfr.run(*prefix, nfr.path, "cmd", *arguments, pid, "JFR.start", cwd=directory)
        assert (started.returncode, started.stderr) == (1, result.stderr)
    assert (earlier.read_text(), os.listdir(directory)) == ("earlier", before)
    return result.stderr


def test_no_such_process(nfr, tmp_path):
    assert "there is no such process" in refusal(nfr, tmp_path, 2**31 - 1)
    assert "there is no such process" in nfr("doctor", 2**31 - 1).stderr


@pytest.mark.parametrize("word", ["nginx", "0", "-3", "12x", "99999999999"])
def test_not_a_process_id(word, nfr, tmp_path):
    assert f"'{word}' is not a process id" in refusal(nfr, tmp_path, word, status=2)


def test_wrong_usage(target, nfr, tmp_path):
    assert "not both" in refusal(nfr, tmp_path, target.pid, "--", "true", status=2)
    assert "did you mean 'kernel'" in refusal(nfr, tmp_path, target.pid, "--source", "kernl", status=2)
    assert "injects no code" in refusal(nfr, tmp_path, target.pid, "--source", "agent")


def test_a_thread(target, nfr, tmp_path):
    thread = max(map(int, os.listdir(f"/proc/{target.pid}/task")), key=lambda id: id != target.pid)
    assert f"a thread of process {target.pid}" in refusal(nfr, tmp_path, thread)


def test_a_zombie(target, nfr, tmp_path):
    os.kill(target.pid, 9)
    wait_until(lambda: status_of(target.pid)["Threads"] == "1", "it has died")
    os.waitid(os.P_PID, target.pid, os.WEXITED | os.WNOWAIT)
    assert f"a zombie until process {os.getpid()} waits" in refusal(nfr, tmp_path, target.pid)


@needs_root
def test_another_users_process(target, unprivileged):
    require(unprivileged, "kernel")
    message = refusal(unprivileged, unprivileged.directory, target.pid)
    assert "it belongs to user 0" in message and "Run nfr as root" in message
    assert [works for works, _ in verdicts(unprivileged, target.pid).values()] == ["no", "no", "no", "partly"]
    assert unprivileged("doctor", target.pid).returncode == 1

    options = ["--source", "proc", "--wall", "-d", "300ms"]
    recorded = Attachment(unprivileged, target.pid, unprivileged.directory, *options).wait()
    assert list(collapsed(unprivileged, recorded.file, "--wall")) == [("[sleeping]",)]


def test_under_a_debugger(target, nfr, tmp_path):
    require(nfr, "kernel", target.pid)
    require(nfr, "suspend", target.pid)
    assert ctypes.CDLL(None).ptrace(PTRACE_SEIZE, target.pid, None, None) == 0
    message = refusal(nfr, tmp_path, target.pid, "--source", "suspend")
    assert "it is being traced by" in message and "--source kernel" in message
    attachment = Attachment(nfr, target.pid, tmp_path)
    target.ask("work", 0.1)
    assert attachment.interrupt().count("work") >= 5


@pytest.mark.parametrize("how", ["fail", "kill"])
@pytest.mark.parametrize(
    ("denied", "source"),
    [("perf_event_open,process_vm_readv", "suspend"), ("ptrace,process_vm_readv", "kernel")],
)
def test_one_way_denied(how, denied, source, target, nfr, build, jdk17, tmp_path):
    require(nfr, source, target.pid)
    attachment = Attachment(nfr, target.pid, tmp_path, prefix=(program(build, "deny"), how, denied))
    target.ask("work", 0.2)
    recorded = attachment.interrupt()
    assert {stack[0] for stack in recorded.through("work")} == {"_start"}
    (chosen,) = of_type(jdk17.events(recorded.file, "nfr.SampleSource"), "nfr.SampleSource")
    assert chosen["source"] == source
    assert ("forbids perf_event_open" in chosen["reason"]) == (source == "suspend")


@pytest.mark.parametrize("how", ["fail", "kill"])
def test_both_ways_denied(how, target, nfr, build, tmp_path):
    prefix = (program(build, "deny"), how, "perf_event_open,ptrace")
    message = refusal(nfr, tmp_path, target.pid, prefix=prefix)
    for words in ("forbids perf_event_open", "forbids ptrace", "Allow ptrace", "nfr record -- PROGRAM"):
        assert words in message
    assert "auto takes agent" in nfr.run(*prefix, nfr.path, "doctor").stdout

    launch = [*prefix, nfr.path, "record", "-o", tmp_path / "static.jfr"]
    result = nfr.run(*launch, program(build, "static_parent"))
    assert (result.returncode, result.stdout) == (7, "static\n")
    assert "statically linked" in result.stderr and "forbids ptrace" in result.stderr
    result = nfr.run(*launch, "--source", "kernel", program(build, "static_parent"))
    assert (result.returncode, result.stdout) == (1, "")


def test_too_few_descriptors_for_the_kernel_source(nfr, build, tmp_path):
    with running(nfr, program(build, "resident"), 100) as target:
        require(nfr, "kernel", target.pid)
        prefix = ("prlimit", "--nofile=64")
        assert "ulimit -Hn" in refusal(nfr, tmp_path, target.pid, "--source", "kernel", prefix=prefix)


@needs_root
@each_source
def test_pid_used_again_in_mid_run(source, nfr, build, tmp_path):
    """In a namespace of its own, where the next id can be chosen."""
    isolation = ["unshare", "--pid", "--fork", "--mount-proc", "--kill-child"]
    if subprocess.run([*isolation, "sh", "-c", "echo 9 >/proc/sys/kernel/ns_last_pid"]).returncode != 0:
        pytest.skip("no namespace can be made here whose next id can be chosen")
    require(nfr, source)
    script = f"""
        {program(build, "wander")} 60 & first=$!
        {nfr.path} record -p $first --source {source} --wall 2>messages & recorder=$!
        until grep -qs 'recording process' messages; do sleep 0.05; done; sleep 0.3
        kill -STOP $first; sleep 0.1; kill -STOP $recorder; kill -KILL $first; wait $first
        echo $((first - 1)) >/proc/sys/kernel/ns_last_pid
        {program(build, "split")} 60 & second=$!
        sleep 0.5; kill -CONT $recorder; wait $recorder
        echo $? $((second - first)); cat messages >&2; kill $second
    """
    result = nfr.run(*isolation, "sh", "-c", script, cwd=tmp_path)
    assert result.stdout == "0 0\n", result.stderr
    assert "unsampled (" not in result.stderr
    for options in ([], ["--wall"]):
        stacks = str(collapsed(nfr, tmp_path / "recording.jfr", *options))
        assert "left" in stacks and "sixty" not in stacks
