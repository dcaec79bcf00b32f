"""A program's streams, descriptors, settings and status are as they would be without nfr."""

import os
import re
import resource
import signal
import subprocess

import pytest

from recorded import ask_for_work, program, read_line, record
from recordings import collapsed


def test_standard_streams(nfr, tmp_path):
    data = bytes(range(256)) * 4096
    result = nfr("record", "--", "sh", "-c", "cat; echo own >&2", input=data, text=False, cwd=tmp_path)
    assert result.stdout == data
    assert re.fullmatch(
        rb"own\nnfr: wrote recording.jfr: \d+ samples? .*, 0 lost.*, source agent\. "
        rb"View it: nfr view hot-methods recording.jfr\n",
        result.stderr,
    )


def test_arguments_arrive_unchanged(nfr, tmp_path):
    arguments = ["", "a b", "--", "-o", "--help", "é'\"", "[a,b]", "++"]
    recorded = record(nfr, tmp_path, "--", "printf", "<%s>", *arguments)
    assert recorded.result.stdout == "".join(f"<{argument}>" for argument in arguments)


def test_closing_standard_output_ends_it_for_the_reader(nfr, tmp_path):
    script = "echo last; exec >&-; read line"
    process = nfr.popen("record", "--", "sh", "-c", script, stdin=subprocess.PIPE, cwd=tmp_path)
    assert [read_line(process.stdout), read_line(process.stdout)] == ["last\n", ""]
    assert process.poll() is None
    process.communicate("\n", timeout=60)
    assert process.returncode == 0


def test_an_inherited_descriptor_is_the_programs_alone(nfr, tmp_path):
    reading, writing = os.pipe()
    script = f"echo passed >&{writing}; exec {writing}>&-; read line"
    process = nfr.popen(
        "record", "--", "bash", "-c", script, stdin=subprocess.PIPE, pass_fds=[writing], cwd=tmp_path
    )
    os.close(writing)
    with open(reading) as pipe:
        assert [read_line(pipe), read_line(pipe)] == ["passed\n", ""]
    assert process.poll() is None


@pytest.mark.parametrize("closed", [(), (0,), (2,), (0, 2)], ids=str)
def test_no_descriptor_is_added(nfr, tmp_path, closed):
    def close():
        for number in closed:
            os.close(number)

    command = ["sh", "-c", "ls /proc/$$/fd; :"]
    recorded = record(nfr, tmp_path, "--", *command, preexec_fn=close)
    assert recorded.result.stdout == nfr.run(*command, preexec_fn=close).stdout


def test_all_standard_streams_closed(nfr, build, tmp_path):
    recorded = record(
        nfr, tmp_path, "--", program(build, "wander"), 0.1, preexec_fn=lambda: os.closerange(0, 3)
    )
    assert recorded.samples >= 8


def unusual_settings():
    for number in (signal.SIGHUP, signal.SIGPIPE, signal.SIGCHLD, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1, signal.SIGTERM])
    resource.setrlimit(resource.RLIMIT_NOFILE, (100, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    os.umask(0o027)


@pytest.mark.parametrize("prepare", [os.getpid, unusual_settings], ids=["usual", "unusual"])
def test_signal_settings_and_limits_are_inherited(nfr, tmp_path, prepare):
    command = [
        "grep",
        "-hE",
        "^(SigBlk|SigIgn|Umask|Max|Cpus_allowed)",
        "/proc/self/status",
        "/proc/self/limits",
    ]
    recorded = record(nfr, tmp_path, "--", *command, preexec_fn=prepare)
    assert recorded.result.stdout == nfr.run(*command, preexec_fn=prepare).stdout


def test_the_environment_gains_only_the_agent(nfr, build, tmp_path):
    recorded = record(nfr, tmp_path, "--", "/usr/bin/env", env={"A": "1", "LD_PRELOAD": "libm.so.6"})
    seen = dict(line.split("=", 1) for line in recorded.result.stdout.splitlines())
    del seen["NFR_AGENT"]
    assert seen == {"A": "1", "LD_PRELOAD": f"libm.so.6:{build}/lib/libnfr.so"}


def test_an_emptied_environment_stays_empty(nfr, tmp_path):
    assert record(nfr, tmp_path, "--", "env", "-i", "/usr/bin/env").result.stdout == ""


@pytest.mark.parametrize("status", [0, 1, 2, 42, 127, 255])
def test_exit_status(nfr, tmp_path, status):
    recorded = record(nfr, tmp_path, "--", "sh", "-c", f"exit {status}", status=status)
    assert recorded.result.stderr.startswith("nfr: wrote ")


@pytest.mark.parametrize("name", ["TERM", "INT", "KILL", "SEGV", "ABRT", "PIPE"])
def test_death_by_a_signal(nfr, tmp_path, name):
    number = signal.Signals[f"SIG{name}"]
    recorded = record(nfr, tmp_path, "--", "sh", "-c", f"ulimit -c 0; kill -{name} $$", status=-number)
    assert recorded.result.stderr.startswith("nfr: wrote ")


def test_the_status_survives_a_standard_error_that_nobody_reads(nfr, tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing) as broken:
        recorded = record(nfr, tmp_path, "--", "sh", "-c", "exit 5", status=5, stderr=broken)
    assert recorded.file.exists()


def test_a_duration_ends_the_recording_but_not_the_program(nfr, build, tmp_path):
    command = ["sh", "-c", '"$0" 1 16; exit 3', program(build, "deep")]
    process = nfr.popen("record", "-d", "1s", "--", *command, stdin=subprocess.PIPE, cwd=tmp_path)
    ask_for_work(process, 0.05)
    assert read_line(process.stderr).startswith("nfr: wrote ")
    file = tmp_path / "recording.jfr"
    saved = file.read_bytes()
    assert any("bottom" in stack for stack in collapsed(nfr, file))
    ask_for_work(process, 0.1)
    assert process.communicate(timeout=60) == ("", "")
    assert process.returncode == 3
    assert file.read_bytes() == saved
